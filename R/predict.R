#' Scores of new samples
#'
#' Centres and scales new samples as the fitted ones were, and multiplies them
#' by the loadings. It does not need Python.
#'
#' @param object The result of [fit()].
#' @param newdata A SummarizedExperiment, a matrix with genes in rows, or a
#'   vector for one sample. Genes are matched by name if both sides have names,
#'   and then only the selected ones are needed. Without `newdata`, the fitted
#'   scores are returned.
#' @param ... Must be empty.
#' @param assay.type The assay of `newdata`. By default, the one that was
#'   fitted.
#'
#' @return A matrix of samples by components.
#'
#' @examples
#' cells <- myoblasts()
#' result <- fit(cells[, 1:200], ncomponents = 3)
#' head(predict(result, cells[, 201:271]))
#' @importFrom stats predict
#' @export
predict.gradspca_fit <- function(object, newdata, ..., assay.type = NULL) {
  require_empty_dots(predict.gradspca_fit, ...)
  if (missing(newdata)) {
    return(object[["x"]])
  }
  if (is.null(assay.type) && is_experiment(newdata)) {
    assay.type <- object$assay.type
  }
  if (is.numeric(newdata) && is.null(dim(newdata))) {
    newdata <- as.matrix(newdata)
  }
  values <- expression_matrix(newdata, assay.type, lazily = TRUE)
  rows <- selected_rows(object, values)
  if (!is_delayed(values)) {
    return(project(object, values, rows))
  }
  do.call(rbind, DelayedArray::blockApply(
    values[rows, , drop = FALSE],
    function(block) project(object, dense_matrix(block), seq_along(rows)),
    grid = DelayedArray::colAutoGrid(values[rows, , drop = FALSE])
  ))
}

# The scores of values in which the selected genes stand at `rows`.
project <- function(object, values, rows) {
  used <- which(object$support)
  require_finite(values, rows)
  centred <- as.matrix(values[rows, , drop = FALSE])
  if (!is.null(object$center)) centred <- centred - object$center[used]
  if (!isFALSE(object$scale)) centred <- centred / object$scale[used]
  crossprod(centred, object$rotation[used, , drop = FALSE])
}

# Where the fit's selected genes stand in new values.
selected_rows <- function(object, values) {
  known <- rownames(object$rotation)
  offered <- rownames(values)
  if (!is.null(known) && !is.null(offered) && !identical(known, offered)) {
    repeated <- known[duplicated(known)]
    return(match_genes(object$selected, offered, "newdata", repeated))
  }
  if (nrow(values) != nrow(object$rotation)) {
    abort(
      "Expected ", counted(nrow(object$rotation), "gene"), ", but newdata has ",
      nrow(values), ". Genes without names are matched by position, so pass ",
      "all of them, as rows."
    )
  }
  which(object$support)
}
