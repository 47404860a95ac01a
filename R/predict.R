#' Component scores of new samples
#'
#' Projects new samples onto the components of a sparse PCA. The samples are
#' centred and scaled with the values from the original fit, and multiplied by
#' the loadings.
#'
#' Single cells that were normalised to a different `target_sum` are converted
#' to the original one. Values that cannot be converted, such as raw counts, or
#' z-scores where the fit had none, are refused.
#'
#' If the fit used `missing = "impute"`, a sample with missing values is scored
#' from its observed genes, and the score is scaled up to compensate. Python is
#' not needed if the new data is complete and on the original scale.
#'
#' @param object The result of [fit()].
#' @param newdata The new samples, in any form that [fit()] accepts, or a vector
#'   for one sample. If both data sets have gene names, genes are matched by
#'   name and only the selected genes need to be present. Without `newdata`, the
#'   scores of the original samples are returned.
#' @param ... Must be empty.
#' @param assay.type The assay of `newdata` to use. The default is the assay
#'   that the original analysis used.
#'
#' @return A samples-by-components matrix of scores.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()
#' result <- fit(cells[, 1:200], ncomponents = 3)
#' head(predict(result, cells[, 201:271]))
#' @importFrom stats predict
#' @export
predict.gradspca_fit <- function(object, newdata, ..., assay.type = NULL) {
  if (missing(newdata)) newdata <- NULL
  own_arguments()
  if (is.null(newdata)) {
    return(object[["x"]])
  }
  values <- new_values(object, newdata, assay.type)
  genes <- offered_genes(values, object)
  known <- gene_labels(object$rotation)
  rows <- plain_rows(known, which(object$support), genes)
  if (is_on_scale(object, values, rows)) {
    # The fitted scores have a record only if a test of traits needs one.
    record <- if (!is.null(study_record(object[["x"]]))) study_record(newdata)
    return(with_study(project(object, values, rows), record))
  }
  arguments <- list(self = numbered(object), x = newdata)
  arguments <- with_data(arguments, values, genes)
  score_matrix(call_python("Fit.transform", arguments))
}

score_matrix <- function(scores) {
  values <- matrix(as.double(unlist(scores, use.names = FALSE)), nrow(scores),
    dimnames = list(row_labels(scores), names(scores))
  )
  attr(values, "labels") <- unlist(attr(scores, "about")$labels)
  with_study(values, attr(scores, "about")$gradspca_study)
}

# Whether new values are plainly like the fitted ones. Python judges the others.
is_on_scale <- function(object, values, rows) {
  is_converted <- !is.null(object[["knots"]]) || imputes(object)
  if (any(is_converted, is_delayed(values), is.null(rows), anyNA(rows))) {
    return(FALSE)
  }
  first <- as.matrix(values[, seq_len(min(ncol(values), 100)), drop = FALSE])
  own <- first[rows, ]
  center <- c(object$center[object$support], 0)
  spread <- if (isFALSE(object$scale)) 0 else object$scale[object$support]
  was_scaled <- stats::median(abs(spread - 1)) < 0.02
  total <- stats::median(colSums(expm1(first)))
  isTRUE(all(
    is.finite(sum(values[rows, ])),
    any(own %% 1 != 0), max(own) < 50, !was_scaled || min(own) < 0,
    mean(own < 0) < 0.25 || mean(abs(center)) < stats::sd(own) / 3,
    abs(total / object[["cell_total"]] - 1) < 0.1
  ))
}

new_values <- function(object, newdata, assay.type) {
  if (is.null(assay.type) && is_experiment(newdata)) {
    assay.type <- object$assay.type
  }
  if (is.numeric(newdata) && is.null(dim(newdata))) {
    newdata <- as.matrix(newdata)
  }
  expression_matrix(newdata, assay.type, lazily = TRUE)
}

# The scores of values in which the selected genes stand at `rows`.
project <- function(object, values, rows) {
  used <- which(object$support)
  centred <- as.matrix(values[rows, , drop = FALSE])
  if (!is.null(object$center)) centred <- centred - object$center[used]
  if (!isFALSE(object$scale)) centred <- centred / object$scale[used]
  crossprod(centred, object$rotation[used, , drop = FALSE])
}
