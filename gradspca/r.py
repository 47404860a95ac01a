"""Experiments between R and Python, through rpy2. It needs the extra `gradspca[r]`."""

from typing import TYPE_CHECKING, Any

from gradspca._messages import warn_of_skipped
from gradspca.data._table import require_anndata

if TYPE_CHECKING:
    from anndata import AnnData

__all__ = ["to_anndata", "to_summarized_experiment"]


def to_anndata(obj: Any) -> "AnnData":
    """Convert an R object from rpy2 to an AnnData, with samples in rows.

    It accepts a SummarizedExperiment, SingleCellExperiment, ExpressionSet, DGEList, EList, Seurat
    object or matrix, and copies the data. To open a saved R file without R, use `gradspca.read`.

    - For an experiment, `X` is the assay `logcounts`, or else the first assay, and `uns["X_name"]`
      records its name. The other assays become layers. `colData`, `rowData`, `reducedDims` and
      `metadata` become `obs`, `var`, `obsm` and `uns`.
    - For a DGEList, `counts` becomes `X` and `samples` becomes `obs`.
    - For an EList, `E` becomes `X` and `targets` becomes `obs`.
    - For a Seurat object, the default assay's `data` becomes `X` and its `counts` a layer.
      `meta.data` becomes `obs`.

    An integer or logical assay that contains NA is converted to float64. Genomic ranges and
    alternative experiments are not copied. A warning names any annotation that an AnnData cannot
    store.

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
    """Convert an AnnData to an R SummarizedExperiment, as an rpy2 object.

    This is the inverse of `to_anndata`. The result is a SingleCellExperiment if `obsm` is not
    empty, or if the AnnData was made from a SingleCellExperiment. `X` becomes the assay named in
    `uns["X_name"]`, or else an assay named "X". `varm`, `obsp`, `varp` and `raw` are not copied.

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
