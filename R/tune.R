#' Choose the penalty and the number of components
#'
#' Fits two halves of the samples. A component that both find with the same
#' genes adds about 1 to the score, and one that they do not takes 1 away. So,
#' unlike held-out variance, the score falls again on every side.
#'
#' @inheritParams cross_validate
#' @param ncomponents The numbers to try.
#' @param ... Options of [fit()], apart from `lambda` and `nselected`. `tol` is
#'   0.01 unless given, and `random_state` also seeds the splits.
#' @param lambdas The penalties to try with each. By default they fall from one
#'   that leaves a few genes. Where fits become slow, only the neighbours of the
#'   best choice so far are tried.
#' @param max_genes The default penalties fall no further once a fit has so many
#'   genes.
#' @param n_splits The number of random splits.
#' @param result The result of `tune()`.
#'
#' @return `plot_tuning()` gives a ggplot, and `tune()` a list of class
#'   `gradspca_tuning`:
#' * `table`: for each `ncomponents` and `lambda` that was tried, means over the
#'   splits: the `score` with its `standard_error`, the `overlap` of the
#'   components, the `agreement` of the genes beyond chance, and the number of
#'   `genes`.
#' * `ncomponents_best` and `lambda_best`, with the highest score.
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
