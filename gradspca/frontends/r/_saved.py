"""R's results in the saved format."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.data._table import has_names
from gradspca.frontends.r._modules import modules_for_r, modules_from_r
from gradspca.frontends.r._results import FIELDS_IN_R, fit_for_r, text_of
from gradspca.results._fit import Fit, component_names
from gradspca.results._load import load
from gradspca.results._record import axes_of, from_record


def save_fit(fit: dict[str, Any], path: str) -> None:
    """Write a fit of R's."""
    fit_from_r(**fit).save(path)


def fit_from_r(fit: dict[str, Any], genes: Any, samples: Any) -> Fit:
    """From R's `fit_for_python`."""
    names = {r_name: name for name, r_name in FIELDS_IN_R.items()}
    record = {names.get(name, name): value for name, value in fit.items()}
    # R's vectors arrive as lists, or as single values.
    record |= {name: np.atleast_1d(record[name]) for name in axes_of(Fit) if name in record}
    # An empty list of columns arrives as a list.
    record["history"] = record["history"] or {}
    components = component_names(record["loadings"].shape[1])
    labels = {"genes": genes, "samples": samples, "components": components}
    return from_record(Fit, record, labels)


def save_modules(record: dict[str, Any], path: str, genes: Any, samples: Any) -> None:
    """Write the fields of modules in R."""
    modules_from_r(record, genes, samples).save(path)


def load_fit(path: str) -> dict[str, Any]:
    """The record of a saved fit, and its names."""
    fit = load(path)
    if not isinstance(fit, Fit):
        raise ValueError(f"{path} holds modules, not a fit. Use load_modules().")
    return fit_for_r(fit) | {"genes": _names(fit.loadings), "samples": _names(fit.scores)}


def load_modules(path: str) -> dict[str, Any]:
    """The record of saved modules, and their names."""
    modules = load(path)
    if isinstance(modules, Fit):
        raise ValueError(f"{path} holds a fit, not modules. Use load_fit().")
    names = {"genes": _names(modules.weights), "samples": _names(modules.scores)}
    return modules_for_r(modules) | names


def _names(table: pd.DataFrame | None) -> list[str | None] | None:
    return text_of(table.index) if table is not None and has_names(table.index) else None
