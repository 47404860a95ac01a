#' Sparse PCA into a SingleCellExperiment or a Seurat object
#'
#' Fits as [fit()] does, and stores the result as `scater::runPCA()` stores its
#' own, so that `scater::plotReducedDim()` draws it.
#'
#' @param x A Seurat object or a SingleCellExperiment, or else a
#'   SummarizedExperiment, DGEList or EList to become the latter.
#' @inheritParams fit
#' @param ... Options of [fit()], such as `nselected`, `correlation` or
#'   `missing`.
#' @param name The name of the reduced dimension.
#'
#' @return The experiment. `reducedDim(x, name)` holds the scores, with the
#'   attributes `rotation`, `varExplained` and `percentVar`, which survive
#'   subsetting. The whole fit is `metadata(x)$gradspca[[name]]`. A Seurat
#'   object gets the reduction `x[[name]]`, with loadings, and the whole fit in
#'   `Misc(x, "gradspca")[[name]]`.
#'
#' @examplesIf is_ready("SingleCellExperiment")
#' cells <- runSparsePCA(myoblasts(), ncomponents = 3)
#' head(SingleCellExperiment::reducedDim(cells, "SPCA"))
#' @export
runSparsePCA <- function(x, ncomponents = 5, ..., # nolint: object_name_linter.
                         name = "SPCA") {
  require_scalars(list(name = name))
  if (!is_seurat(x)) x <- as_single_cell(x, "fit")
  result <- fit(x, ncomponents, ...)
  if (is_seurat(x)) {
    return(with_reduction(x, name, result))
  }
  SingleCellExperiment::reducedDim(x, name) <-
    SingleCellExperiment::reduced.dim.matrix(without_study(result[["x"]]),
      rotation = result$rotation, varExplained = result$sdev^2,
      percentVar = 100 * result$explained_variance_ratio
    )
  S4Vectors::metadata(x)[["gradspca"]][[name]] <- result
  x
}
