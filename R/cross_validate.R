#' Choose the penalty by held-out variance
#'
#' Scores each penalty by the variance that its solution captures in held-out
#' samples, with centring and scaling learned in the training folds. That score
#' tends to favour the densest fit, and often `lambda_1se` too. [tune()] does
#' not.
#'
#' @inheritParams fit_path
#' @param n_folds The number of folds. `random_state` seeds them.
#' @param blocks Samples with one label, such as a donor's, stay together. The
#'   name of a column in `colData`, or a label for each sample.
#' @param n_jobs The number of processes, or -1 for one on each core. It does
#'   not change the result.
#'
#' @return A list of class `gradspca_cv`:
#' * `table`: for each `lambda`, the mean `score`, its `standard_error` and the
#'   mean number of `genes`.
#' * `fold_scores`, penalties by folds, and `folds`, each sample's fold.
#' * `lambda_best`, with the highest score, and `lambda_1se`, the largest
#'   penalty within one standard error of it.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' scores <- cross_validate(myoblasts(), 1, lambdas = c(0.7, 0.6), n_folds = 3)
#' scores
#' plot_cross_validation(scores)
#' @export
cross_validate <- function(x, ncomponents = 5, ..., lambdas = NULL,
                           n_lambdas = 10, n_folds = 5, blocks = NULL,
                           n_jobs = NULL) {
  lambdas <- as_vector(lambdas)
  result <- call_on_data("cross_validate", own_arguments(fit_options()))
  result$fold_scores <- unname(as.matrix(result$fold_scores))
  result$folds <- stats::setNames(result$folds[[1]], colnames(x))
  structure(result, class = "gradspca_cv")
}

#' @export
print.gradspca_cv <- function(x, ...) {
  print(x$table, digits = 4, row.names = FALSE)
  writeLines(sprintf(
    "lambda_best = %.4g, lambda_1se = %.4g", x$lambda_best, x$lambda_1se
  ))
  invisible(x)
}
