"""Experiments between R and Python, through rpy2. It needs the extra `gradspca[r]`."""

from typing import TYPE_CHECKING, Any

from gradspca._messages import warn_of_skipped
from gradspca.data._table import require_anndata

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["to_anndata", "to_summarized_experiment"]


def to_anndata(obj: Any) -> "AnnData":
    """Copy an rpy2 SummarizedExperiment, SingleCellExperiment, ExpressionSet or matrix.

    `X` is the assay `logcounts`, or else the first, and `uns["X_name"]` names it. The other assays
    are layers. `colData`, `rowData`, `reducedDims` and `metadata` become `obs`, `var`, `obsm` and
    `uns`. An integer or logical assay with NA becomes float64. Genomic ranges and alternative
    experiments are not copied, and a warning names any annotation that has no counterpart.

    A DGEList gives its `counts` and `samples`, an EList its `E` and `targets`, and a Seurat object
    its `meta.data` and its default assay, with `data` as `X` and `counts` as a layer.

    Examples:
        >>> from rpy2.robjects import r
        >>> genes_by_samples = r("matrix(rnorm(12), 4, dimnames = list(letters[1:4], 1:3))")
        >>> gradspca.r.to_anndata(genes_by_samples).shape
        (3, 4)
    """
    from gradspca.io._r_live import read_live

    adata, skipped = read_live(obj).to_anndata()
    warn_of_skipped(skipped, "an AnnData")
    return adata


def to_summarized_experiment(adata: "AnnData") -> Any:
    """Copy an AnnData into R: the inverse of `to_anndata`.

    The result is a SingleCellExperiment if `obsm` holds anything, or if the AnnData came from one.
    `X` is the assay that `uns["X_name"]` names, or else "X". `varm`, `obsp`, `varp` and `raw` are
    not copied.

    Examples:
        >>> experiment = gradspca.r.to_summarized_experiment(gradspca.datasets.myoblasts())
        >>> experiment.rclass[0]
        'SummarizedExperiment'
    """
    from gradspca.io._to_r import to_experiment

    require_anndata(adata)
    experiment, skipped = to_experiment(adata.to_memory() if adata.isbacked else adata)
    warn_of_skipped(skipped, "R")
    return experiment
