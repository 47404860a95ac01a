#' Sparse PCA at several penalties
#'
#' Runs [fit()] at several penalties, to show how the selected genes change.
#' This saves work compared with calling [fit()] repeatedly: the gene pairs are
#' screened only once, and each fit starts from the previous solution. Every fit
#' has its own certificate.
#'
#' @inheritParams fit
#' @param ... Any other arguments of [fit()], except `lambda`.
#' @param lambdas The penalties to try. The default grid runs from a high
#'   penalty that selects a few genes down to one that selects about `nselected`
#'   genes. Here `nselected` defaults to 100 per component.
#' @param n_lambdas The maximum number of penalties in the default grid.
#'
#' @return A list of class `gradspca_path`, which [plot_path()] draws.
#' * `fits` is a list with one result of [fit()] per penalty.
#' * `table` has one row per fit. It gives the penalty `lambda`, the number of
#'   selected `genes`, the fraction of the `variance` that all components
#'   explain, and the convergence `gap`.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' path <- fit_path(myoblasts(), 2, lambdas = c(0.7, 0.6))
#' path
#' plot_path(path)
#' @export
fit_path <- function(x, ncomponents = 5, ..., lambdas = NULL, n_lambdas = 10) {
  lambdas <- as_vector(lambdas)
  path <- call_on_data("fit_path", own_arguments(fit_options()))
  structure(path, class = "gradspca_path")
}

#' @export
print.gradspca_path <- function(x, ...) {
  print(x$table, digits = 4)
  invisible(x)
}
