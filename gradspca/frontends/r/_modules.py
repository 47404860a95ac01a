"""Modules for R, which holds their record as a list and hands it back to score or save them."""

import re
from typing import Any

import numpy as np

from gradspca._messages import from_r_terms, term
from gradspca._progress import INTERACTIVE
from gradspca.frontends.r._input import arguments_from_r, table_from_r
from gradspca.frontends.r._results import columns_of, remarks_on
from gradspca.io._gmt import write_gmt
from gradspca.modules._discover import discover_modules
from gradspca.results._modules import Modules
from gradspca.results._record import Record, axes_of, from_record, record_of


def discover(
    values: Any, mask: Any, by_sample: Any, interactive: bool, options: dict[str, Any]
) -> dict[str, Any]:
    """The record of the modules of genes by samples."""
    INTERACTIVE.set(interactive)
    data = table_from_r(values)
    given = arguments_from_r(by_sample, data.samples) | from_r_terms(options)
    return modules_for_r(discover_modules(data, mask=mask, **given))


def merged(record: Record, genes: Any, samples: Any) -> dict[str, Any]:
    """The record of one module for each family."""
    return modules_for_r(modules_from_r(record, genes, samples).merged())


def write_gene_sets(sets: dict[str, list[str]], path: str, description: str) -> None:
    """An empty list of sets arrives as a list."""
    write_gmt(path, sets or {}, description)


def modules_for_r(modules: Modules) -> dict[str, Any]:
    """Their record, and the axes of its arrays."""
    record = record_of(modules) | {
        "table": columns_of(modules.table),
        "terms": columns_of(modules.terms),
        "certifies": re.sub(r"\blam\b", term("lam"), modules.certifies),
        "remarks": remarks_on(modules),
        "covariates": modules.covariates,
    }
    about = {"names": modules.table.index.tolist(), "scores": modules.scores.attrs}
    return {"record": record, "axes": dict(axes_of(modules)), **about}


def modules_from_r(record: Record, genes: Any, samples: Any) -> Modules:
    """The inverse, under these names."""
    # R's vectors arrive as lists.
    arrays = [name for name in axes_of(Modules) if record.get(name) is not None]
    record = record | {name: np.asarray(record[name]) for name in arrays}
    record["table"] = from_r_terms(record["table"])
    record["certifies"] = re.sub(rf"\b{term('lam')}\b", "lam", record["certifies"])
    names = list(record.get("names") or [])
    return from_record(Modules, record, {"genes": genes, "samples": samples, "modules": names})
