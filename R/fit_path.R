#' Fits along a grid of penalties
#'
#' Certified fits from one screening scan, with warm starts.
#'
#' @inheritParams fit
#' @param ... Options of [fit()], apart from `lambda`.
#' @param lambdas The penalties. By default they fall from one that leaves a few
#'   genes to one that selects about `nselected`, which is 100 a component
#'   unless given.
#' @param n_lambdas The most values in that default grid.
#'
#' @return A list of class `gradspca_path`: the `fits`, and a `table` of each
#'   one's `lambda`, number of `genes`, share of the `variance` and `gap`.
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
