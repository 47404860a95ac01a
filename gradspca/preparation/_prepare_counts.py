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
from gradspca.data._on_device import OnDevice
from gradspca.data._samples import sheet_of, sheet_with
from gradspca.data._scale import preview
from gradspca.data._table import STUDY, Table, as_table, from_rpy2, is_anndata, open_table
from gradspca.linalg._threads import threaded_bands
from gradspca.preparation._steps import (
    MOST_LOADED_VALUES,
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
    """Turn raw counts into normalised log expression, ready for `discover_modules` or `fit`.

    It drops weakly expressed genes, normalises for library size, takes logarithms, and regresses
    out any covariates that you name. For bulk RNA-seq the default result is TMM-normalised log2
    counts per million (CPM), as from edgeR.

    Library sizes and TMM factors are computed from all genes, before filtering. The summary rows
    that HTSeq and STAR add, such as `__no_feature`, count neither as genes nor towards the library
    sizes.

    Args:
        counts: The raw counts, with samples in rows, as an array, DataFrame, sparse matrix or
            AnnData. An R experiment or DGEList from rpy2 is accepted too.
        recipe: "bulk" computes log2 CPM, as `edgeR::cpm` does. "umi" is for single cells: it
            computes the natural log of 1 + the scaled counts, and keeps a sparse matrix sparse. By
            default "umi" is chosen if there are at least 40 samples and the counts are low and
            often zero.
        normalisation: "tmm" uses the TMM factors of `edgeR::calcNormFactors`, and "total" uses each
            sample's total count. By default, any normalisation factors, offsets or transcript
            lengths stored with the counts (by edgeR, DESeq2 or tximport) are used. If there are
            none, the default is TMM for "bulk" and totals for "umi".
        size_factors: Your own size factors, to use instead of `normalisation`. Give the name of a
            column in `obs`, or one number per sample; a Series is matched by sample name. They may
            be on any scale.
        covariates: Unwanted effects to regress out, such as batch. Give column names of the sample
            sheet, a formula such as "~ batch + age", or the values, as for `discover_modules`. Each
            gene keeps its mean, and later tests adjust for these covariates. For single cells, pass
            the covariates to `discover_modules` instead.
        protect: Variables whose effects must be kept when the covariates are removed, such as the
            diagnosis. Give them in the same way as `covariates`. The result then equals that of
            `limma::removeBatchEffect` with these variables as its `design`.
        blocks: The donor of each sample, if some donors gave several samples. It is recorded for
            later tests. By default a column of the sample sheet is used if it has repeated labels
            and a heading such as "donor", "patient" or "subject".
        samples: A sample sheet, or its path. Its columns are stored with the result, so that later
            functions can refer to them by name.
        min_cpm: For "bulk", a gene counts as expressed in a sample if its CPM is above this value.
            The default is 1.
        min_share: The fraction of samples in which a gene must be expressed to be kept. For "bulk"
            the default is 0.5, and 0 keeps every gene. If you leave it unset, a gene of a small
            group is kept too: one with about 10 reads in at least 3 samples and at least 5% of the
            samples. For "umi", it is the fraction of cells in which a gene must be detected, and
            the default is 0.02.
        prior_count: For "bulk", the average count that is added before taking logarithms, as in
            edgeR. The default is 2.
        min_cells: For "umi", the number of cells in which a gene must be detected, as well as
            meeting `min_share`. The default is 20.
        target_sum: For "umi", the library size to which every cell is scaled. The default is 10,000
            when normalising by totals. Size factors are by default scaled to a mean of 1 instead,
            as in scuttle.
        layer: The AnnData layer that contains the counts. By default `X` is used, unless its values
            are not whole numbers and there is a layer named "counts".
        check_input: Whether to refuse values that look log-transformed already, and a table that
            looks transposed.
        verbose: Whether to print a summary of what was done, on standard error.

    Returns:
        The log expression of the kept genes, in a new object of the same type as `counts`. An R
        object gives a SummarizedExperiment, and the "bulk" recipe always gives dense values. An
        AnnData also has the raw counts of the kept genes in `layers["counts"]`.

        Cells with over 50 million counts other than 0 are not loaded if they come from a backed
        .h5ad file in CSR format, or from a Dask array. The values are then Dask arrays, which
        read and normalise the counts whenever they are used. `to_memory()` loads them.

        A report is stored under "prepare_counts" in an AnnData's `uns` or a DataFrame's `attrs`. It
        lists the `dropped` genes, the settings and the effective `library_sizes`. Next to it,
        "gradspca_study" records the preparation for later functions. A plain array has no gene
        names, so use `expressed_genes` to see which columns were kept.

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
    is_from_r, data = data is not counts, _lazy_if_large(data)
    table = count_table(data, layer, samples)
    with threaded_bands():
        prepared = prepare(table, **options)
    kept = prepared.kept
    report = {"dropped": table.genes[~kept].tolist(), **prepared.report}
    if verbose:
        print(describe_preparation(report, kept), file=sys.stderr)
    if is_anndata(data):
        result = _with_prepared(data, table, prepared)
        result.uns.update({_REPORT: report, STUDY: prepared.study.to_text()})
        return _back_in_r(result) if is_from_r else result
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
    """Find out which genes pass the expression filter of `prepare_counts`.

    Use it to filter counts without transforming them, or to see which columns of a plain array
    `prepare_counts` keeps. The arguments are the same as for `prepare_counts`.

    Returns:
        A Boolean array with one value per gene, which is true for the genes that are kept.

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
    table = table.in_memory() if isinstance(table.values, OnDevice) else table
    return replace(table, sheet=sheet_with(sheet_of(table, table.samples), samples))


def _lazy_if_large(data: Any) -> Any:
    if not (is_anndata(data) and data.isbacked and not data.is_view and "X" in data.file):
        return data
    if (as_table(data, lazily=True).values.n_stored or 0) <= MOST_LOADED_VALUES:
        return data
    from gradspca.data._lazy_file import as_lazy

    return as_lazy(data)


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
    result.X = np.ascontiguousarray(values) if isinstance(values, np.ndarray) else values
    if table.sheet.shape[1]:
        result.obs = table.sheet.copy()
    return result


def _back_in_r(adata: Any) -> Any:
    from gradspca.io._to_r import to_experiment

    return to_experiment(adata)[0]
