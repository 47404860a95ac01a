"""From the estimates of a study's models to a table of tests, for modules or genes alike."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gradspca._messages import listed, warn
from gradspca._types import Indices
from gradspca.data._samples import group_rows
from gradspca.statistics.traits._cohort_effects import COMBINED, with_heterogeneity

EFFECT_TYPES: dict[str, Any] = {
    **dict.fromkeys(["module", "trait", "level", "reference"], object),
    **dict.fromkeys(["n", "n_level"], int),
    **dict.fromkeys(["estimate", "se", "df", "r"], float),
}


def with_tests(table: pd.DataFrame, confidence: float) -> pd.DataFrame:
    """With the interval and `p` of each estimate."""
    estimate, df = table["estimate"], table["df"]
    t, margin = estimate / table["se"], table["se"] * stats.t.isf((1 - confidence) / 2, df)
    return table.drop(columns="r").assign(
        lower=estimate - margin,
        upper=estimate + margin,
        r=table["r"],
        p=2 * stats.t.sf(t.abs(), df),
    )


def with_cohorts(
    combined: pd.DataFrame,
    cohorts: pd.Series,
    tests_in: Callable[[Indices, dict[Any, Any]], pd.DataFrame],
    with_q: Callable[[pd.DataFrame], pd.DataFrame],
) -> pd.DataFrame:
    """Followed by the rows of each cohort, for the contrasts that it has.

    `tests_in` takes a cohort's samples and each trait's reference. The first four columns say what
    a row is about.
    """
    groups, keys = group_rows(cohorts), list(combined)[:4]
    if COMBINED in groups:
        raise ValueError(f"A cohort is called {COMBINED!r}, as the rows of all are. Rename it.")
    references = dict(zip(combined["trait"], combined["reference"], strict=True))
    parts = [tests_in(rows, references).assign(cohort=name) for name, rows in groups.items()]
    each = pd.concat(parts, ignore_index=True)
    known, own = (pd.MultiIndex.from_frame(x[keys].astype(str)) for x in (combined, each))
    rows = known.get_indexer(own)
    order = np.argsort(rows, kind="stable")
    each, rows = with_q(each.iloc[order[rows[order] >= 0]]), np.sort(rows[rows >= 0])
    table = pd.concat([with_heterogeneity(combined, each, rows).assign(cohort=COMBINED), each])
    return table[[*keys, "cohort", *table.columns.drop([*keys, "cohort"])]].reset_index(drop=True)


def warn_of_untested(table: pd.DataFrame) -> None:
    """Name the contrasts that have no test at all."""
    is_tested = table.groupby(["trait", "level"], dropna=False, sort=False)["p"].transform("count")
    lost = table.loc[is_tested == 0, ["trait", "level"]].drop_duplicates()
    names = [
        f"{trait}" if pd.isna(level) else f"{trait} ({str(level)!r})"
        for trait, level in lost.values
    ]
    if names:
        warn(
            f"Cannot estimate {listed(names)}: it does not vary, the covariates explain it, or too "
            "few samples or blocks are left. Use fewer covariates, or leave it out."
        )
