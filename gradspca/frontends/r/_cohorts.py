"""Modules of any kind, with data under R's own names, which the core then matches."""

from typing import Any

import numpy as np
import pandas as pd

import gradspca
from gradspca._messages import from_r_terms
from gradspca._progress import INTERACTIVE
from gradspca.data._table import Table
from gradspca.frontends.r._input import arguments_from_r, frame_from_r, table_from_r
from gradspca.frontends.r._modules import modules_from_r
from gradspca.frontends.r._results import columns_of
from gradspca.modules._module_set import ModuleSet, as_module_set
from gradspca.results._origin import Origin, settings_of_fit, settings_of_search


def run_on_cohort(
    name: str, cohort: dict[str, Any], by_sample: dict[str, Any], interactive: bool, **options: Any
) -> dict[str, Any]:
    """The public function of that name. `by_sample` has the arguments with a row for each."""
    INTERACTIVE.set(interactive)
    modules, data = cohort_from_r(**cohort)
    assert data is not None
    given = arguments_from_r(by_sample, data.samples)
    result = getattr(gradspca, name)(modules=modules, data=data, **given, **options)
    if isinstance(result, pd.DataFrame):
        return table_for_r(result)
    return table_for_r(result.table) | {"frequency": result.members["frequency"].to_numpy()}


def hubs(cohort: dict[str, Any], n: int) -> dict[str, Any]:
    """Those of modules that have no ranks of their own."""
    modules, data = cohort_from_r(**cohort)
    return columns_of(gradspca.hub_genes(modules, n, data=data).reset_index(names="gene"))


def cohort_from_r(modules: dict[str, Any], data: Any = None) -> tuple[ModuleSet, Table | None]:
    """From R's `as_cohort`."""
    table = None if data is None else table_from_r(data)
    if "record" in modules:
        return as_module_set(modules_from_r(**modules)), table
    members = frame_from_r(modules["columns"], pd.Index(modules["genes"], dtype=object))
    known = {"background": modules["background"], **(modules["conversion"] or {})}
    known |= _source(**modules["source"]) if modules["source"] else {}
    return as_module_set(members, Origin(**known)), table


def table_for_r(table: pd.DataFrame) -> dict[str, Any]:
    """Its columns, and its `attrs`."""
    return {"columns": columns_of(table.reset_index(drop="module" in table)), "about": table.attrs}


def _source(
    marker: Any,
    samples: list[str] | None,
    values: dict[str, Any],
    covariates: list[str] | None,
    ncomponents: int | None,
    is_scaled: bool,
    n_modules: int | None,
) -> dict[str, Any]:
    """Fields of an `Origin`."""
    values, is_fit = from_r_terms(values), ncomponents is not None
    settings = settings_of_search(values)
    if ncomponents is not None:
        settings = settings_of_fit(values, ncomponents, is_scaled, n_modules)
    return {
        "method": "fit" if is_fit else "discover_modules",
        "settings": settings,
        "covariates": covariates or [],
        "warnings": values.get("cautions", "").splitlines(),
        "study": values.get("study", ""),
        "marker": pd.Series([] if marker is None else np.ravel(marker), samples, float).rename(str),
    }
