#' Sparse PCA in a SingleCellExperiment or a Seurat object
#'
#' Computes principal components that each use only a few genes, as [fit()]
#' does. It stores them as `scater::runPCA()` and Seurat's `RunPCA()` store
#' theirs, so you can plot them or build a UMAP on them in the usual way.
#'
#' @param x A Seurat object or a SingleCellExperiment, with log-normalised
#'   values. A SummarizedExperiment, DGEList or EList is converted to a
#'   SingleCellExperiment.
#' @inheritParams fit
#' @param ... Further options of [fit()], such as `nselected`, `subset_row` or
#'   `correlation`.
#' @param name The name of the reduced dimension.
#'
#' @return The object, with the components added.
#'
#' In a SingleCellExperiment, `reducedDim(x, name)` holds the cells' scores. Its
#' attributes `rotation`, `varExplained` and `percentVar` survive subsetting.
#' The whole result of `fit()` is `metadata(x)$gradspca[[name]]`.
#'
#' A Seurat object gets the reduction `x[[name]]`, with the genes' loadings. The
#' whole result is `Misc(x, "gradspca")[[name]]`.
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
  with_reduction(x, name, result,
    rotation = result$rotation, varExplained = result$sdev^2,
    percentVar = 100 * result$explained_variance_ratio
  )
}

# A fit or modules where scater's and Seurat's figures look for them. The dots
# are attributes of the scores.
with_reduction <- function(x, name, result, ...,
                           scores = without_study(result$scores)) {
  if (!is_seurat(x)) {
    SingleCellExperiment::reducedDim(x, name) <-
      SingleCellExperiment::reduced.dim.matrix(scores, ...)
    S4Vectors::metadata(x)[["gradspca"]][[name]] <- result
    return(x)
  }
  x@misc[["gradspca"]][[name]] <- result
  if (ncol(scores) == 0) {
    x@reductions[[name]] <- NULL
    return(x)
  }
  key <- paste0(gsub("[^[:alnum:]]", "", name), "_")
  keyed <- function(part) `colnames<-`(part, paste0(key, seq_len(ncol(part))))
  x[[name]] <- SeuratObject::CreateDimReducObject(
    keyed(scores), keyed(result$loadings),
    assay = seurat_assay(x), stdev = unname(score_sdev(result)), key = key
  )
  x
}
