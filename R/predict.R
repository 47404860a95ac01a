#' Scores of new samples
#'
#' Centres and scales new samples as the fitted ones were, and multiplies them
#' by the loadings. Cells with another `target_sum` are brought to the fitted
#' one, and values that cannot be, such as counts or scaled ones, are refused.
#' After `missing = "impute"`, a score leaves out a missing value, and scales up
#' the sample's other genes. Complete values on the fitted scale need no Python.
#'
#' @param object The result of [fit()].
#' @param newdata Anything that [fit()] takes, or a vector for one sample. Genes
#'   are matched by name if both sides have names, and then only the selected
#'   ones are needed. Without `newdata`, the fitted scores are returned.
#' @param ... Must be empty.
#' @param assay.type The assay of `newdata`. By default, the one that was
#'   fitted.
#'
#' @return A matrix of samples by components.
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
