"""Scores and correlations for R."""

from typing import Any

import pandas as pd

from gradspca.data._table import STUDY
from gradspca.frontends.r._cohorts import cohort_from_r
from gradspca.frontends.r._input import arguments_from_r, table_from_r
from gradspca.frontends.r._results import columns_of
from gradspca.frontends.r._saved import fit_from_r
from gradspca.linalg._arrays import Floats, Indices
from gradspca.modules._module_scores import module_scores
from gradspca.statistics._correlations import member_correlations


def of_fit(fit: dict[str, Any], values: Any) -> dict[str, Any]:
    """The scores of new samples, and their record."""
    return _for_r(fit_from_r(**fit).transform(table_from_r(values)))


def of_modules(cohort: dict[str, Any], by_sample: dict[str, Any]) -> dict[str, Any]:
    """The same for any modules, with the coverage of those of a search."""
    modules, data = cohort_from_r(**cohort)
    assert data is not None
    scores = module_scores(data, modules, **arguments_from_r(by_sample, data.samples))
    coverage = None if modules.result is None else columns_of(modules.result.coverage(data))
    return _for_r(scores) | {"coverage": coverage}


def correlations(
    cohort: dict[str, Any], by_sample: dict[str, Any], rows: Indices, parts: list[Indices]
) -> list[Floats]:
    """Those of a heatmap, whose genes R has found at these `rows`."""
    modules, data = cohort_from_r(**cohort)
    assert data is not None
    covariates = arguments_from_r(by_sample, data.samples)["covariates"]
    return member_correlations(data, modules, rows, parts, covariates)


def _for_r(scores: pd.DataFrame) -> dict[str, Any]:
    names, record = list(map(str, scores)), scores.attrs.get(STUDY, "")
    return {"scores": scores.to_numpy(), "names": names, "record": record}
