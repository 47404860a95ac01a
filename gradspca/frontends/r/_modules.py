"""Modules for R, which holds their record as a list and hands it back to score or save them."""

import re
from typing import Any

import numpy as np
import pandas as pd

from gradspca._messages import from_r_terms, term
from gradspca._progress import WATCHED
from gradspca.data._table import Table, as_table
from gradspca.frontends.r._input import samples_in_rows
from gradspca.frontends.r._results import columns_of
from gradspca.io._gmt import write_gmt
from gradspca.model.modules._discover import discover_modules
from gradspca.results._modules import Modules, module_names
from gradspca.results._record import Record, axes_of, from_record, record_of


def discover(
    values: Any, mask: Any, covariates: Any, interactive: bool, options: dict[str, Any]
) -> dict[str, Record]:
    """The record of the modules of genes by samples."""
    WATCHED.set(interactive)
    data, frame = samples_in_rows(values), _covariate_frame(covariates)
    return modules_for_r(
        discover_modules(data, covariates=frame, mask=mask, **from_r_terms(options))
    )


def transform(
    record: Record, genes: list[str], values: Any, present: list[str], covariates: Any
) -> dict[str, Any]:
    """Scores and coverage, from the rows of those of the `genes` that are `present`."""
    modules, new = (
        modules_from_r(record, genes, None),
        as_table(samples_in_rows(values), None, True),
    )
    new = Table(new.values, new.samples, pd.Index(present, dtype=object))
    scores = modules.transform(new, covariates=_covariate_frame(covariates))
    return {"scores": scores.to_numpy(), "coverage": columns_of(modules.coverage(new))}


def write_gene_sets(sets: dict[str, list[str]], path: str, description: str) -> None:
    """An empty list of sets arrives as a list."""
    write_gmt(path, sets or {}, description)


def modules_for_r(modules: Modules) -> dict[str, Record]:
    """Their record, and the axes of its arrays."""
    record = record_of(modules) | {
        "table": columns_of(modules.table),
        "terms": columns_of(modules.terms),
        "certifies": re.sub(r"\blam\b", term("lam"), modules.certifies),
    }
    return {"record": record, "axes": dict(axes_of(modules))}


def modules_from_r(record: Record, genes: Any, samples: Any) -> Modules:
    """The inverse, under these names."""
    # R's vectors arrive as lists.
    record = record | {name: np.asarray(record[name]) for name in axes_of(Modules)}
    record["table"] = from_r_terms(record["table"])
    record["certifies"] = re.sub(rf"\b{term('lam')}\b", "lam", record["certifies"])
    names = module_names(record["weights"].shape[1])
    return from_record(Modules, record, {"genes": genes, "samples": samples, "modules": names})


def _covariate_frame(columns: dict[str, Any] | None) -> pd.DataFrame | None:
    return pd.DataFrame(columns) if columns else None
