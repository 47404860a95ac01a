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

_NAME = re.compile(r"(?P<stem>(.+_)?[MF])(?P<number>[1-9]\d*)", re.DOTALL)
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
    is_needed = sheet.columns.isin([*read_record(study).removed, *read_record(study).variables])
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


def without_scores(traits: pd.DataFrame, scores: pd.DataFrame) -> pd.DataFrame:
    """A whole sample table less the scores that were stored in it, unless it has nothing else.

    Tests of scores against scores would crowd out the traits, and make their q-values too small.
    The columns may be those of another search than the one whose `scores` are tested.
    """
    series, evidence = defaultdict[str, dict[int, Any]](dict), dict[Any, int]()
    for name, column in traits.items():
        if column.dtype.kind == "f" and (parts := _NAME.fullmatch(str(name))):
            series[parts["stem"]][int(parts["number"])] = name
    for names in series.values():
        evidence |= _signs_of_scores(traits, names, scores.to_numpy(float))
    found = [name for name in traits if evidence.get(name)]
    if len(found) == traits.shape[1]:
        return traits
    if doubtful := [name for name in found if evidence[name] == 1]:
        warn(
            f"Left out {listed(list(map(repr, doubtful)))}, which look like stored scores of "
            f"modules. To test them, give their names as {term('traits')}."
        )
    return traits.drop(columns=found)


def _signs_of_scores(traits: pd.DataFrame, names: dict[int, Any], scores: Floats) -> dict[Any, int]:
    """For columns with one stem, by their numbers: 0 for none, 1 for doubt, 2 for certainty."""
    is_tested = {name: is_among(traits[name], scores) for name in names.values()}
    length = next(number for number in count(1) if number not in names) - 1
    run = [names[number + 1] for number in range(length)]
    is_series = length >= _FEWEST_IN_SERIES and (traits[run] < 0).any(axis=None)
    is_series = is_series or any(is_tested[name] for name in run)
    return {
        name: 2
        if is_tested[name]
        else int(is_series and name in run) + int(abs(traits[name].std() - 1) < _ROUNDING)
        for name in names.values()
    }
