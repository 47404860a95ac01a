#' A sparse PCA as a table
#'
#' `summary()` lists the components, and `as.data.frame()` lists their genes.
#'
#' @param object,x The result of [fit()].
#' @param row.names,optional,... Ignored.
#'
#' @return `summary()` returns a data frame with one row per component.
#' * `genes` is the number of genes with a non-zero loading.
#' * `sdev` is the standard deviation of the scores.
#' * `variance` is the fraction of the total variance that the component adds,
#'   and `cumulative` is the running total.
#' * `top_genes` names the genes with the largest absolute loadings.
#'
#' `as.data.frame()` returns one row per non-zero loading, with the columns
#' `gene`, `component` and `loading`. It is sorted by component, and then by
#' decreasing absolute loading.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' result <- fit(myoblasts(), ncomponents = 3)
#' summary(result)
#' head(as.data.frame(result))
#' @export
summary.gradspca_fit <- function(object, ...) {
  data.frame(
    genes = colSums(object$rotation != 0),
    sdev = if (is.null(object$sdev)) NA_real_ else object$sdev,
    variance = object$explained_variance_ratio,
    cumulative = cumsum(object$explained_variance_ratio),
    top_genes = apply(object$rotation, 2, top_genes)
  )
}

#' @rdname summary.gradspca_fit
#' @export
as.data.frame.gradspca_fit <- function(x, row.names = NULL, optional = FALSE,
                                       ...) {
  cells <- which(unname(x$rotation) != 0, arr.ind = TRUE)
  cells <- cells[order(cells[, 2], -abs(x$rotation[cells])), , drop = FALSE]
  components <- colnames(x$rotation)
  data.frame(
    gene = gene_labels(x$rotation)[cells[, 1]],
    component = factor(components[cells[, 2]], components),
    loading = x$rotation[cells], row.names = NULL
  )
}
