#' Choose the penalty and the number of components
#'
#' Chooses `ncomponents` and `lambda` for [fit()], by how reproducible the
#' components are. [discover_modules()] needs no such tuning.
#'
#' The samples are split at random into two halves, and each half is fitted
#' separately. A component that both halves find with the same genes adds about
#' 1 to the score, and a component that is not reproduced subtracts 1. Unlike
#' the score of [cross_validate()], this one therefore drops if there are too
#' many or too few components or genes.
#'
#' @inheritParams cross_validate
#' @param ncomponents The numbers of components to try.
#' @param ... Any other arguments of [fit()], except `lambda` and `nselected`.
#'   Here `tol` defaults to 0.01, and `random_state` also seeds the splits.
#' @param lambdas The penalties to try with each number of components. By
#'   default the search starts at a high penalty that selects a few genes, and
#'   lowers it step by step. Once the fits become slow, it tries only the
#'   settings next to the best one so far.
#' @param max_genes The default search stops lowering the penalty once a fit
#'   would select more than about this many genes.
#' @param n_splits The number of random splits.
#' @param result The result of `tune()`.
#'
#' @return `tune()` returns a list of class `gradspca_tuning`.
#' * `ncomponents_best` and `lambda_best` are the setting with the highest
#'   score. Pass them to [fit()].
#' * `table` has one row for each combination of `ncomponents` and `lambda` that
#'   was tried, averaged over the splits. `score` is the criterion that is
#'   maximised, and `standard_error` is its standard error. `overlap` is roughly
#'   the number of components that both halves found. `agreement` is Cohen's
#'   kappa between the two halves' gene selections: 0 is chance and 1 is
#'   identical. `genes` is the number of selected genes.
#'
#' `plot_tuning()` returns a ggplot of the score against the penalty, with one
#' line per number of components.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:300, ]
#' choice <- tune(cells, 1:3, lambdas = c(0.6, 0.45, 0.3), n_splits = 2)
#' choice
#' plot_tuning(choice)
#' @export
tune <- function(x, ncomponents = 1:8, ..., lambdas = NULL, max_genes = 2000,
                 n_splits = 5, blocks = NULL, n_jobs = NULL) {
  ncomponents <- as_vector(ncomponents)
  lambdas <- as_vector(lambdas)
  result <- call_on_data("tune", own_arguments(fit_options()))
  structure(result, class = "gradspca_tuning")
}

#' @export
print.gradspca_tuning <- function(x, ...) {
  scores <- tapply(x$table$score, x$table[c("lambda", "ncomponents")], identity)
  print(round(scores[rev(rownames(scores)), , drop = FALSE], 2), na.print = "")
  writeLines(sprintf(
    "ncomponents_best = %d, lambda_best = %.4g",
    x$ncomponents_best, x$lambda_best
  ))
  invisible(x)
}

#' @rdname tune
#' @export
plot_tuning <- function(result) {
  require_result(result, "gradspca_tuning", "tune")
  table <- result$table
  table$components <- factor(table$ncomponents)
  best <- table[which.max(table$score), ]
  # Scores far below 0 only say that a penalty is too high.
  lowest <- max(min(table$score - table$standard_error), min(best$score, 0) - 2)
  figure(table, .data$lambda, .data$score, colour = .data$components) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey70") +
    ggplot2::geom_line() +
    ggplot2::geom_pointrange(size = 0.15, ggplot2::aes(
      ymin = .data$score - .data$standard_error,
      ymax = .data$score + .data$standard_error
    )) +
    ggplot2::geom_point(data = best, shape = 1, size = 5, colour = "black") +
    group_colours(table$components) +
    ggplot2::coord_cartesian(ylim = c(lowest, NA)) +
    ggplot2::labs(
      x = "lambda", y = "Score", colour = "Components",
      subtitle = sprintf(
        "Best: %s, lambda = %.4g",
        counted(best$ncomponents, "component"), best$lambda
      )
    )
}
