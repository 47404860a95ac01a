#' Choose the penalty by cross-validation
#'
#' Scores each penalty of [fit()] by the variance that its solution explains in
#' held-out samples. The held-out samples are centred and scaled with the
#' training samples' values.
#'
#' This score tends to favour the fit with the most genes, and often
#' `lambda_1se` does too. [tune()] does not have this bias, so it is usually the
#' better choice.
#'
#' @inheritParams fit_path
#' @param n_folds The number of folds. `random_state` seeds the assignment of
#'   samples to folds.
#' @param blocks Groups of related samples, such as those of one donor, which
#'   are never split up. Give the name of a column in `colData`, or one label
#'   per sample.
#' @param n_jobs The number of parallel processes, or -1 for one per core. It
#'   does not change the result.
#'
#' @return A list of class `gradspca_cv`, which [plot_cross_validation()] draws.
#' * `lambda_best` is the penalty with the highest score.
#' * `lambda_1se` is the largest penalty whose score is within one standard
#'   error of the highest.
#' * `table` has one row per penalty `lambda`. `score` is the held-out variance,
#'   averaged over the folds, and `standard_error` is its standard error.
#'   `genes` is the mean number of selected genes.
#' * `fold_scores` is a penalties-by-folds matrix of the scores.
#' * `folds` is the fold in which each sample was held out.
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
