"""What is compared for each trait: a slope, or each level with the reference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import listed, term
from gradspca._types import Floats
from gradspca.data._columns import is_number
from gradspca.data._covariates import design_of, terms_of
from gradspca.data._samples import group_rows

ORDER = "trait_order"  # A column, since a file or a join drops `attrs` and categories.
_SECONDS_A_DAY = 86_400


def references_of(frame: pd.DataFrame, reference: Any) -> dict[Any, Any]:
    """Each trait's, where one was asked for. R and the shell give a level as text."""
    if reference is None:
        return {}
    levels = {
        name: {str(level): level for level in column.dropna().unique()}
        for name, column in frame.items()
        if not is_number(column)
    }
    wanted = reference
    if not isinstance(reference, Mapping):
        having = [name for name in levels if str(reference) in levels[name]]
        wanted = dict.fromkeys(having or list(levels)[:1] or frame.columns[:1], reference)
    for name, level in wanted.items():
        if name not in levels:
            raise ValueError(
                f"{term('reference')} applies to a trait with groups, and {name!r} is none. Those "
                f"here are {list(levels)}. If numbers name groups, convert them to text."
            )
        if str(level) not in levels[name]:
            raise ValueError(
                f"{term('reference')} is {level!r}, but trait {name!r} has the levels "
                f"{listed(sorted(map(repr, levels[name])))}. Name one of those."
            )
    return {name: levels[name][str(level)] for name, level in wanted.items()}


def contrasts_of(trait: pd.Series, reference: Any) -> tuple[list[tuple[Any, Any, int]], Floats]:
    """The level, reference and count of each column of the design, and those columns."""
    if is_number(trait) and len(trait):
        column = design_of(trait.to_frame(), terms_of(trait.to_frame()))
        return [(None, None, len(trait))], column / (
            _SECONDS_A_DAY if trait.dtype.kind in "mM" else 1
        )
    groups = group_rows(trait)
    reference = next(iter(groups), None) if reference is None else reference
    levels = [level for level in groups if level != reference]
    if reference not in groups or not levels:
        return [(None, reference, len(trait))], np.zeros((len(trait), 1))
    columns = np.column_stack([np.isin(np.arange(len(trait)), groups[x]) for x in levels])
    return [(level, reference, len(groups[level])) for level in levels], columns.astype(float)


def with_trait_order(table: pd.DataFrame, traits: pd.DataFrame) -> pd.DataFrame:
    """With a last column that numbers the traits, and the levels of each, as they were given."""
    places = {
        key: place
        for place, key in enumerate(
            (name, level)
            for name, column in traits.items()
            for level in [None, *([] if is_number(column) else group_rows(column))]
        )
    }
    levels = table["level"] if "level" in table else [None] * len(table)
    own = [places[key] for key in zip(table["trait"], levels, strict=True)]
    return table.assign(**{ORDER: np.unique(own, return_inverse=True)[1] + 1})


def contrast_names(result: pd.DataFrame) -> list[str]:
    """Such as "age" or "disease: bipolar vs normal", for each row."""
    rows = result.reindex(columns=["trait", "level", "reference"]).astype(object).to_numpy()
    return [
        f"{x}" if pd.isna(level) or level == "" else f"{x}: {level} vs {base}"
        for x, level, base in rows
    ]


def contrasts_in_order(result: pd.DataFrame) -> list[str]:
    """The distinct `contrast_names` as the traits were given, or else as the rows have them."""
    keys = pd.DataFrame({"trait": result["trait"].astype(str), "name": contrast_names(result)})
    keys["own"] = result[ORDER].to_numpy() if ORDER in result else 0
    # Two tables that were joined both count from 1, and a trait's levels must stay together.
    keys["first"] = keys.groupby("trait")["own"].transform("min")
    keys["trait"] = pd.factorize(keys["trait"])[0]
    return list(keys.sort_values(["first", "trait", "own"], kind="stable")["name"].unique())
