"""The analysis functions, on R's numbers. Genes are named only where their names are the data."""

from typing import Any

import numpy as np
import pandas as pd

from gradspca.annotation._enrichment import enrich
from gradspca.annotation._gene_sets import read_gene_sets as read_gene_sets
from gradspca.data._genes import require_same_ids
from gradspca.data._sheet import sheet_rows
from gradspca.frontends.r._cohorts import cohort_from_r
from gradspca.frontends.r._input import frame_from_r
from gradspca.frontends.r._results import columns_of
from gradspca.modules._find_modules import modules_of


def modules_from(
    rotation: Any, variances: Any, n_modules: object, covariance: Any
) -> dict[str, Any]:
    """The table of modules, with each gene's `row`, from 0."""
    modules = modules_of(pd.DataFrame(rotation), variances, n_modules, covariance)
    return columns_of(modules.reset_index(names="row"))


def sheet_match(
    columns: list[Any], headings: list[str], labels: Any, samples: Any, argument: str
) -> dict[str, Any]:
    """Each sample's row of a sheet and the columns that are not ids, from 1.

    `labels` and `samples` are lists of names, an array of row numbers, or only how many there are.
    """
    rows, names = (
        pd.RangeIndex(x) if isinstance(x, int) else pd.Index(x) for x in (labels, samples)
    )
    frame = pd.DataFrame(dict(enumerate(columns)), rows).set_axis(headings, axis=1)
    found, kept = sheet_rows(frame, names, argument, isinstance(labels, np.ndarray))
    return {"rows": found + 1.0, "columns": np.array(kept) + 1.0}


def check_ids(needed: list[str], offered: list[str], source: str) -> None:
    """Refuse gene names of another kind or species."""
    require_same_ids(pd.Index(needed), pd.Index(offered), source)


def enrichment_from(
    modules: dict[str, Any],
    gene_sets: Any,
    background: list[str] | None,
    rename: list[list[Any]] | None,
    options: dict[str, Any],
) -> dict[str, Any]:
    """The tests of any modules."""
    names = None if rename is None else dict(zip(*rename, strict=True))
    given, sets = cohort_from_r(modules)[0], gene_sets_from_r(gene_sets)
    return columns_of(enrich(given, sets, background=background, rename=names, **options))


def gene_sets_from_r(gene_sets: dict[str, Any] | None) -> Any:
    """From R's `sets_for_python`: a table, or else a path or lists."""
    return gene_sets and (
        frame_from_r(gene_sets["table"]) if "table" in gene_sets else gene_sets["sets"]
    )
