"""Module scores as columns of a sample table, where scanpy and Seurat look for what to plot.

Files and conversions keep no mark on a column, so ours are known by their names and their values.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gradspca._messages import listed, term, warn
from gradspca._types import Floats, Mask
from gradspca.data._study_record import read_record

_NAME = re.compile(r"(?P<stem>(.+_)?[MF])[1-9]\d*", re.DOTALL)
_ROUNDING = 1e-5  # Scores have the variance 1, and may have been through float32 or a text file.
_FEWEST_IN_SERIES = 3  # M1 and M2 alone are more likely macrophages.


class ColumnPlan(NamedTuple):
    """The new columns' `names`, and for each of the present ones whether it `is_stale`."""

    names: list[str]
    is_stale: Mask


def plan_columns(
    sheet: pd.DataFrame,
    scores: Any,
    names: list[str],
    *,
    earlier: Any = None,
    key: str | None = None,
    genes: Iterable[Any] = (),
    study: str = "",
) -> ColumnPlan:
    """Where the `scores` of the modules with these `names` go, in place of the `earlier` ones.

    If one name is taken by the user's own column or by a gene, all get a prefix, so that a plot of
    M1 beside M3 never mixes the two. Scores that the `study` took as covariates must stay.
    """
    known = [np.asarray(x, float) for x in (scores, earlier) if np.ndim(x) == 2]
    record = read_record(study)
    is_needed = sheet.columns.isin([*record.removed, *record.variables])
    is_stale = stored_columns(sheet, np.hstack(known), key) & ~is_needed
    own, genes = set(sheet.columns[~is_stale]), set(genes)
    wanted = chosen = [f"{key}_{name}" if key else name for name in names]
    for number in count(1):
        if not any(name in own or name in genes for name in chosen):
            break
        chosen = [f"gradspca{number if number > 1 else ''}_{name}" for name in wanted]
    if chosen != wanted:
        taken = next(name for name in wanted if name in own or name in genes)
        owner = "one of your columns, which is kept" if taken in own else "a gene"
        warn(
            f"{taken!r} is already the name of {owner}. So the modules' scores are stored as "
            f"{listed(chosen)}."
        )
    return ColumnPlan(chosen, is_stale)


def stored_columns(sheet: pd.DataFrame, scores: Floats, key: str | None) -> Mask:
    """Which columns hold these scores under one of our names. A copy is the user's own."""
    pattern = re.compile(rf"(gradspca\d*_)?{re.escape(f'{key}_' if key else '')}[MF][1-9]\d*")
    flags = [bool(pattern.fullmatch(str(x))) and is_among(y, scores) for x, y in sheet.items()]
    return np.array(flags, bool)


def is_among(column: pd.Series, scores: Floats) -> bool:
    """Whether it holds the values of one of the scores."""
    if column.dtype.kind != "f":
        return False
    values = column.to_numpy(float, na_value=np.nan)
    return any(np.allclose(values, x, _ROUNDING, _ROUNDING, equal_nan=True) for x in scores.T)


def without_scores(table: pd.DataFrame, scores: pd.DataFrame, argument: str) -> pd.DataFrame:
    """A whole sample table less the scores that were stored in it, unless it has nothing else.

    Tests of scores against scores would crowd out the traits, and make their q-values too small.
    The columns may be those of another search than the one whose `scores` are tested.
    """
    tested = _tested_columns(table, scores)
    found = table.columns[table.columns.isin([*tested, *_like_scores(table, tested)])]
    if len(found) in (0, table.shape[1]):
        return table
    # Other columns, or only some of the scores, may have been put there on purpose.
    if not len(found) == len(tested) >= scores.shape[1]:
        warn(
            f"Left out what looks like stored scores of modules: {listed(list(map(repr, found)))}. "
            f"To use such columns, give their names as {term(argument)}."
        )
    return table.drop(columns=found)


def holds_all_scores(table: pd.DataFrame, scores: pd.DataFrame) -> bool:
    """Whether it has a column for each, as a whole sample table does after a search."""
    return len(_tested_columns(table, scores)) >= scores.shape[1] > 0


def _tested_columns(table: pd.DataFrame, scores: pd.DataFrame) -> list[Any]:
    values = scores.to_numpy(float)
    if len(table) != len(values):
        return []
    return [
        x for x, column in table.items() if _NAME.fullmatch(str(x)) and is_among(column, values)
    ]


def _like_scores(table: pd.DataFrame, tested: list[Any]) -> list[Any]:
    """Columns of both signs that are named in a series, such as M1, M2 and M4."""
    series = defaultdict[str, list[Any]](list)
    for name, column in table.items():
        if (
            (parts := _NAME.fullmatch(str(name)))
            and column.dtype.kind == "f"
            and (column < 0).any()
        ):
            series[parts["stem"]].append(name)
    # F1, F2 and F3 are more likely factors than families.
    return [
        name
        for stem, names in series.items()
        if (stem.endswith("M") and len(names) >= _FEWEST_IN_SERIES) or set(names) & set(tested)
        for name in names
    ]
