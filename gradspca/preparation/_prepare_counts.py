"""From raw counts to values that are fit for a correlation."""

import sys
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from numpy.typing import NDArray

from gradspca._arguments import check_flag
from gradspca._types import Matrix
from gradspca.data._matrix import as_dense
from gradspca.data._samples import sheet_of, sheet_with
from gradspca.data._scale import preview
from gradspca.data._table import STUDY, Table, as_table, from_rpy2, is_anndata, open_table
from gradspca.preparation._steps import (
    Prepared,
    describe_preparation,
    kept_genes,
    prepare,
    read_raw,
    sizes_of,
)

_REPORT = "prepare_counts"
_NOT_FOR_STEPS = ("counts", "layer", "samples", "verbose")


def prepare_counts(
    counts: Any,
    *,
    recipe: str | None = None,
    normalisation: str | None = None,
    size_factors: Any = None,
    covariates: Any = None,
    protect: Any = None,
    blocks: Any = None,
    samples: Any = None,
    min_cpm: float | None = None,
    min_share: float | None = None,
    prior_count: float | None = None,
    min_cells: int | None = None,
    target_sum: float | None = None,
    layer: str | None = None,
    check_input: bool = True,
    verbose: bool = True,
) -> Any:
    """Keep the expressed genes, normalise, take logarithms, and regress out covariates.

    Library sizes and TMM factors come from all genes, before the filter. The tallies of HTSeq and
    STAR, such as `__no_feature`, are left out of everything.

    Args:
        counts: Samples by genes: an array, DataFrame, sparse matrix or AnnData. Or an rpy2
            experiment or DGEList, which gives a SummarizedExperiment.
        recipe: "bulk" takes log2 counts per million, as `edgeR::cpm` does. "umi" is for cells: it
            takes the natural log1p of scaled counts, and a sparse matrix stays sparse.
            By default "umi" for 40 or more samples whose counts are few and often 0.
        normalisation: "tmm" for the factors of `edgeR::calcNormFactors`, or "total" for each
            sample's total. By default the factors, offsets or lengths that the container has, and
            otherwise TMM for "bulk" and totals for "umi".
        size_factors: What to divide the samples by instead, on any scale: the name of a column in
            `obs`, or a value for each sample. A Series is matched by name.
        covariates: What to regress out, in the forms that `discover_modules` takes. Each gene
            keeps its mean, and later tests adjust for them. For cells, give them to that function.
        protect: What must stay while the covariates go, such as the disease, in the same forms.
            The values are then those of `limma::removeBatchEffect` with that `design`.
        blocks: Each sample's donor, for later tests. By default, a column that is headed so.
        samples: A sample sheet, or its path. Its columns go with the result, so that any later
            call can name them.
        min_cpm: For "bulk", a gene is kept if its counts per million exceed this (1)...
        min_share: ...in at least this share of the samples (0.5). Unless this is given, so is a
            gene with about 10 reads in 3 samples and 5% of all. 0 keeps every gene. For "umi",
            the least share of the cells that must have a count of it (0.02).
        prior_count: For "bulk", what is added to a count, on average, before the logarithm (2).
        min_cells: For "umi", the least number of cells that must have a count of a gene (20).
        target_sum: For "umi", what a cell's library size is scaled to. By default 10,000 for
            totals. Size factors are by default scaled to a mean of 1, as in scuttle.
        layer: The AnnData layer that holds the counts. By default `X` if it is whole numbers, and
            otherwise "counts" if there is one.
        check_input: Whether to refuse what looks like logarithms, or like a transposed table.
        verbose: Whether to say on standard error what was done.

    Returns:
        A new container of the kind that was given, which "bulk" makes dense. An AnnData has the
        kept genes' counts in `layers["counts"]`. The report, with the dropped genes, the settings
        and the effective `library_sizes`, is under "prepare_counts" in its `uns` or in a
        DataFrame's `attrs`, beside the record that later calls read. For an array,
        `expressed_genes` tells which genes were kept.

    Examples:
        >>> import pandas as pd
        >>> counts = pd.DataFrame({"ACTB": [900, 2000], "GFAP": [100, 20], "XIST": [0, 0]})
        >>> gradspca.prepare_counts(counts, normalisation="total", verbose=False).round(1)
           ACTB  GFAP
        0  19.8  16.6
        1  19.9  13.5
    """
    options = {name: value for name, value in locals().items() if name not in _NOT_FOR_STEPS}
    verbose, data = check_flag("verbose", verbose), from_rpy2(counts)
    table = count_table(data, layer, samples)
    prepared = prepare(table, **options)
    kept = prepared.kept
    report = {"dropped": table.genes[~kept].tolist(), **prepared.report}
    if verbose:
        print(describe_preparation(report, kept), file=sys.stderr)
    if is_anndata(data):
        result = _with_prepared(data, table, prepared)
        result.uns.update({_REPORT: report, STUDY: prepared.study.to_text()})
        return result if data is counts else _back_in_r(result)
    values = _stored_like(data, prepared.values)
    if isinstance(data, pd.DataFrame):
        values = pd.DataFrame(values, table.samples, table.genes[kept])
        study = replace(prepared.study, sheet=table.sheet)
        values.attrs = {_REPORT: report, STUDY: study.to_text()}
    return values


def expressed_genes(
    counts: Any,
    *,
    recipe: str | None = None,
    normalisation: str | None = None,
    size_factors: Any = None,
    min_cpm: float | None = None,
    min_share: float | None = None,
    min_cells: int | None = None,
    layer: str | None = None,
    check_input: bool = True,
) -> NDArray[np.bool_]:
    """For each gene, whether `prepare_counts` keeps it, given the same arguments.

    Examples:
        >>> import pandas as pd
        >>> counts = pd.DataFrame({"ACTB": [900, 2000], "GFAP": [100, 20], "XIST": [0, 0]})
        >>> gradspca.expressed_genes(counts).tolist()
        [True, True, False]
    """
    filters = {"min_cpm": min_cpm, "min_share": min_share, "min_cells": min_cells}
    table = count_table(counts, layer, None)
    raw, steps = read_raw(table, check_input, recipe=recipe, normalisation=normalisation, **filters)
    return kept_genes(raw, steps, sizes_of(raw, steps, size_factors))[0]


def count_table(counts: Any, layer: str | None, samples: Any) -> Table:
    """The counts, with the columns of any further sample sheet."""
    table = open_table(counts)
    if layer is None and "counts" in table.container.layers and not _has_counts(table):
        layer = "counts"
    table = as_table(table, layer, lazily=True)
    return replace(table, sheet=sheet_with(sheet_of(table, table.samples), samples))


def _has_counts(table: Table) -> bool:
    """Whether `X` has. In an experiment from R, the assay that is named so has."""
    if table.container.layer is not None or table.container.layers[None]() is None:
        return False
    return not np.any(preview(as_table(table, lazily=True).values) % 1)


def _stored_like(counts: Any, values: Matrix) -> Matrix:
    """Sparse values in the class of the counts. Those read from a file are CSR."""
    if not sp.issparse(values):
        return values
    if sp.issparse(counts):
        return type(counts)(values)
    is_dense = isinstance(counts, np.ndarray | pd.DataFrame | list)
    return as_dense(values) if is_dense else sp.csr_matrix(values)


def _with_prepared(adata: Any, table: Table, prepared: Prepared) -> Any:
    result, layer = adata[:, prepared.kept], table.container.layer
    result = result.to_memory(copy=True) if result.isbacked else result.copy()
    is_in_x = layer in (None, result.uns.get("X_name"))
    values = _stored_like(result.X if is_in_x else result.layers[layer], prepared.values)
    if is_in_x and "counts" not in result.layers:
        result.layers["counts"] = result.X
    if "X_name" in result.uns:
        result.uns["X_name"] = "logcounts"
    result.X = None  # Assigned over integer or sparse values, the new ones could be cast.
    result.X = values if sp.issparse(values) else np.ascontiguousarray(values)
    if table.sheet.shape[1]:
        result.obs = table.sheet.copy()
    return result


def _back_in_r(adata: Any) -> Any:
    from gradspca.io._to_r import to_experiment

    return to_experiment(adata)[0]
