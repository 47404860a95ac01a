#' Plot the loadings, scores and convergence of a sparse PCA
#'
#' `plot_loadings()` draws bar charts of each component's top genes, and
#' `plot()` on a fit does the same. `plot_scores()` draws the samples' scores on
#' two components, as in a PCA plot. Both also accept the result of
#' [discover_modules()], and then show the modules' weights and scores.
#'
#' `plot_convergence()` shows the solver's progress in a fit. It plots the
#' estimated gap to the optimum against the number of iterations, with the
#' final, proven gap and a dashed line at `tol`. None of these functions needs
#' Python.
#'
#' @param fit,x The result of [fit()]. For `plot_loadings()` and
#'   `plot_scores()`, it may also be the result of [discover_modules()].
#' @param n The number of genes to show in each panel. Those with the largest
#'   absolute loadings are shown.
#' @param select The components or modules to draw, by name, label or position.
#'   The default is all components, or the first 20 modules.
#' @param groups One label or number per sample, by which to colour the points.
#' @param components The two components or modules to draw, by name, label or
#'   position. If the result has only one, its scores are plotted against the
#'   order of the samples.
#' @param ... Passed to `plot_loadings()`.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()
#' result <- fit(cells, ncomponents = 3)
#' plot(result)
#' plot_scores(result, cells$hours)
#' plot_convergence(result)
#' @export
plot_loadings <- function(fit, n = 15, select = NULL) {
  columns <- drawn_columns(fit)
  every <- colnames(columns$loadings)
  most <- if (is_modules(fit)) most_panels else Inf
  places <- chosen(select, every, most, module_labels(fit))
  loadings <- as.data.frame(fit)
  names(loadings)[2:3] <- c("component", "loading")
  loadings$component <- factor(loadings$component, every[places])
  loadings <- loadings[!is.na(loadings$component), ]
  top <- first_rows(loadings, loadings$component, n)
  top$row <- factor(seq_len(nrow(top)))
  levels(top$component) <- paste0(
    columns$titles[places], "\n", table(top$component), " of ",
    table(loadings$component), " genes"
  )
  figure(top, .data$loading, .data$row, fill = .data$loading > 0) +
    ggplot2::geom_col(show.legend = FALSE) +
    ggplot2::facet_wrap("component", scales = "free", ncol = 5) +
    ggplot2::scale_fill_manual(
      values = c("TRUE" = colours[["blue"]], "FALSE" = colours[["orange"]])
    ) +
    ggplot2::scale_x_continuous(
      n.breaks = 3, guide = ggplot2::guide_axis(check.overlap = TRUE)
    ) +
    labelled_rows(symbols_or_ids(top$gene, top[["symbol"]])) +
    ggplot2::labs(
      x = if (is_modules(fit)) "Weight" else "Loading", y = NULL,
      subtitle = the_rest(select, length(places), length(every))
    )
}

#' @rdname plot_loadings
#' @export
plot.gradspca_fit <- function(x, ...) plot_loadings(x, ...)

#' @rdname plot_loadings
#' @export
plot_scores <- function(fit, groups = NULL, components = c(1, 2)) {
  columns <- drawn_columns(fit)
  scores <- columns$scores
  if (is.null(scores)) {
    abort("This fit has no scores, since it was not made from samples.")
  }
  labels <- sample_labels(samples_of(scores), groups, "groups", FALSE)
  titles <- c(if (ncol(scores) == 1) "Sample", columns$titles)
  if (ncol(scores) == 1) scores <- cbind(Sample = seq_along(scores), scores)
  components <- two_of(components, colnames(scores), "components",
    module_labels(fit)
  )
  points <- data.frame(x = scores[, components[1]], y = scores[, components[2]])
  figure(points, .data$x, .data$y) +
    coloured_points(labels) +
    ggplot2::labs(
      x = titles[components[1]], y = titles[components[2]], colour = NULL
    )
}

coloured_points <- function(labels) {
  if (is.null(labels)) {
    return(ggplot2::geom_point(colour = colours[["blue"]]))
  }
  is_continuous <- is.numeric(labels) &&
    length(unique(labels)) > length(colours)
  if (!is_continuous) labels <- factor(labels)
  list(
    ggplot2::geom_point(ggplot2::aes(colour = labels)),
    if (is_continuous) ggplot2::scale_colour_viridis_c() else
      group_colours(labels)
  )
}

#' @rdname plot_loadings
#' @export
plot_convergence <- function(fit) {
  if (is_modules(fit)) {
    abort(
      "Modules keep no steps to draw, as each core is a problem of its own. ",
      "Their table has each one's gap. Pass the result of fit()."
    )
  }
  require_result(fit, "gradspca_fit", "fit")
  steps <- fit$history
  if (nrow(steps) == 0) abort("This fit has no steps to draw.")
  least <- 0.01 * ncol(fit$rotation) * fit$lambda
  gaps <- (steps$estimated_bound - steps$objective) /
    pmax(abs(steps$estimated_bound), least)
  points <- data.frame(
    step = c(steps$iteration, fit$n_iter), gap = pmax(c(gaps, fit$gap), 1e-16),
    kind = c(rep("Estimated", nrow(steps)), "Proved")
  )
  figure(points, .data$step, .data$gap, colour = .data$kind) +
    ggplot2::geom_hline(yintercept = fit$tol, linetype = "dashed") +
    (if (nrow(steps) > 1) ggplot2::geom_line()) +
    ggplot2::geom_point(size = 2) +
    ggplot2::scale_y_log10() +
    group_colours(points$kind) +
    ggplot2::labs(x = "Steps", y = "Gap (dashed: tol)", colour = NULL)
}
