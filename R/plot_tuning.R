#' Plot sparse PCA results against the penalty
#'
#' `plot_path()` shows the number of selected genes and the variance explained
#' at each penalty. `plot_cross_validation()` shows the variance explained in
#' held-out samples, with its standard error, and marks `lambda_best` and
#' `lambda_1se`.
#'
#' @param path The result of [fit_path()].
#' @param result The result of [cross_validate()].
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:500, ]
#' plot_path(fit_path(cells, 1, lambdas = c(0.7, 0.6, 0.5)))
#' plot_cross_validation(cross_validate(cells, 1, lambdas = c(0.7, 0.6, 0.5)))
#' @export
plot_path <- function(path) {
  require_result(path, "gradspca_path", "fit_path")
  table <- path$table
  panels <- c("Selected genes", "Variance explained (%)")
  points <- data.frame(
    lambda = table$lambda, value = c(table$genes, 100 * table$variance),
    panel = rep(panels, each = nrow(table))
  )
  figure(points, .data$lambda, .data$value) +
    ggplot2::geom_line(colour = colours[["blue"]]) +
    ggplot2::geom_point(colour = colours[["blue"]]) +
    ggplot2::facet_wrap("panel", scales = "free_y") +
    ggplot2::expand_limits(y = 0) +
    ggplot2::labs(x = "lambda", y = NULL)
}

#' @rdname plot_path
#' @export
plot_cross_validation <- function(result) {
  require_result(result, "gradspca_cv", "cross_validate")
  table <- result$table
  lambdas <- c(result$lambda_best, result$lambda_1se)
  chosen <- table[match(lambdas, table$lambda), ]
  chosen$name <- sprintf(
    "%s = %.4g, about %.0f genes",
    c("lambda_best", "lambda_1se"), chosen$lambda, chosen$genes
  )
  figure(table, .data$lambda, .data$score) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$lambda, linetype = .data$name), chosen,
      colour = colours[["orange"]]
    ) +
    ggplot2::geom_line(colour = colours[["blue"]]) +
    ggplot2::geom_pointrange(colour = colours[["blue"]], ggplot2::aes(
      ymin = .data$score - .data$standard_error,
      ymax = .data$score + .data$standard_error
    )) +
    ggplot2::labs(x = "lambda", y = "Held-out variance", linetype = NULL) +
    ggplot2::theme(legend.position = "top", legend.direction = "vertical")
}
