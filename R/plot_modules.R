#' Figures of modules
#'
#' `plot_heatmap()` draws the correlations between genes in module order, with a
#' panel for each group on one scale. Up to 40 genes are all named; with more,
#' each module is named with its hub. `plot_module_scores()` draws each score by
#' group.
#'
#' @inheritParams module_scores
#' @param groups A label for each sample. For `plot_heatmap()`, also the name of
#'   a column in `colData`.
#'
#' @return A ggplot.
#'
#' @examples
#' cells <- myoblasts()
#' modules <- find_modules(fit(cells, ncomponents = 3))
#' plot_heatmap(cells, modules, "medium")
#' plot_module_scores(module_scores(cells, modules), cells$hours)
#' @export
plot_heatmap <- function(x, modules, groups = NULL, assay.type = NULL) {
  require_modules(modules)
  modules <- modules[order(modules$module), ]
  values <- module_values(x, modules, assay.type)
  labels <- if (is.null(groups)) "All" else sample_labels(x, groups, "groups")
  parts <- split(seq_len(ncol(values)), labels, drop = TRUE)
  places <- seq_len(nrow(values))
  cells <- expand.grid(
    row = places, column = places,
    panel = sprintf("%s (%d samples)", names(parts), lengths(parts))
  )
  cells$r <- unlist(use.names = FALSE, lapply(parts, function(samples) {
    crossprod(scale(t(values[, samples, drop = FALSE]))) / (length(samples) - 1)
  }))
  figure(cells, .data$column, .data$row, fill = pmin(pmax(.data$r, -1), 1)) +
    ggplot2::geom_raster() +
    module_marks(modules) +
    ggplot2::facet_wrap("panel", ncol = 3) +
    ggplot2::scale_fill_distiller(
      palette = "RdBu", limits = c(-1, 1), na.value = "white"
    ) +
    ggplot2::coord_fixed(expand = FALSE) +
    ggplot2::labs(x = NULL, y = NULL, fill = "Correlation")
}

module_marks <- function(modules, most_labels = 40, thinnest = 0.025) {
  runs <- rle(as.character(modules$module))
  ends <- cumsum(runs$lengths)
  shown <- runs$lengths >= thinnest * nrow(modules)
  middles <- (ends - runs$lengths / 2 + 0.5)[shown]
  hubs <- paste0(runs$values, " (", modules$gene[ends - runs$lengths + 1], ")")
  is_few <- nrow(modules) <= most_labels
  list(
    ggplot2::geom_hline(yintercept = ends + 0.5, linewidth = 0.2),
    ggplot2::geom_vline(xintercept = ends + 0.5, linewidth = 0.2),
    ggplot2::scale_x_continuous(
      breaks = middles, labels = runs$values[shown],
      guide = ggplot2::guide_axis(angle = 90)
    ),
    ggplot2::scale_y_reverse(
      breaks = if (is_few) seq_len(nrow(modules)) else middles,
      labels = if (is_few) modules$gene else hubs[shown]
    )
  )
}

#' @rdname plot_heatmap
#' @export
plot_module_scores <- function(scores, groups) {
  labels <- factor(sample_labels(samples_of(scores), groups, "groups"))
  points <- data.frame(
    group = labels, score = as.vector(dense_matrix(scores)),
    module = in_order(rep(colnames(scores), each = nrow(scores)))
  )
  figure(points, .data$group, .data$score) +
    ggplot2::geom_boxplot(outlier.shape = NA) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$group),
      position = ggplot2::position_jitter(0.2, 0, seed = 0),
      size = 0.8, alpha = 0.7, show.legend = FALSE
    ) +
    ggplot2::facet_wrap("module", scales = "free_y", ncol = 5) +
    group_colours(labels) +
    ggplot2::scale_x_discrete(guide = ggplot2::guide_axis(angle = 35)) +
    ggplot2::labs(x = NULL, y = "Score")
}
