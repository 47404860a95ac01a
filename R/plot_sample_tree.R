#' A tree of the samples
#'
#' Clusters the samples and draws their traits beneath them, to look for
#' outliers and batches before you search for modules. An outlier joins the
#' others last, on a long branch of its own. The tree is that of
#' `hclust(dist(t(x)), "average")` over all genes, and NA is passed over as
#' there. It takes up to 2,000 samples. Above 200, those that join last are
#' named first, as far as there is room. This needs Python.
#'
#' Give the figure about an inch for every ten samples.
#'
#' @inheritParams gene_significance
#' @param x Genes by samples, on a log scale: anything that [fit()] takes.
#' @param traits Names of columns in `colData`, the path of a sample sheet, or
#'   the values. A number gets one row, and a trait with up to 24 groups a row
#'   for each.
#' @param assay.type The assay, as for [fit()].
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()
#' plot_sample_tree(cells[, seq(1, 271, 4)], c("hours", "medium"))
#' @export
plot_sample_tree <- function(x, traits = NULL, ..., samples = NULL,
                             assay.type = NULL, check_input = TRUE) {
  parts <- call_on_genes("plot._sample_tree.sample_tree", own_arguments())
  traits <- as.character(unlist(parts$traits))
  # The traits' rows lie below the tree, on the same axis.
  step <- diff(parts$limits) / 16
  rows <- parts$limits[1] - step * (seq_along(traits) - 0.4)
  cells <- data.frame(
    place = c(col(parts$shades)) - 1, height = rows[row(parts$shades)],
    shade = c(parts$shades)
  )
  ticks <- pretty(parts$limits)
  ticks <- ticks[ticks > parts$limits[1] + step / 2]
  figure(parts$branches, .data$place, .data$height) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$to_place, yend = .data$to_height),
      linewidth = 0.3, lineend = "square"
    ) +
    ggplot2::geom_tile(
      ggplot2::aes(fill = .data$shade), cells, width = 1, height = step
    ) +
    ggplot2::scale_fill_distiller(
      palette = "Reds", direction = 1, limits = 0:1, na.value = "grey73",
      guide = "none"
    ) +
    ggplot2::scale_x_continuous(
      breaks = parts$named$place, labels = parts$named$name, expand = c(0, 0.5),
      guide = ggplot2::guide_axis(angle = 90)
    ) +
    ggplot2::scale_y_continuous(
      breaks = c(ticks, rows), labels = c(ticks, traits),
      expand = ggplot2::expansion(c(0, 0.03))
    ) +
    ggplot2::labs(
      x = NULL, y = NULL, subtitle = "Distance",
      caption = if (length(traits) > 0) parts$key
    ) +
    ggplot2::theme(
      axis.line.x = ggplot2::element_blank(),
      axis.ticks.x = ggplot2::element_blank(),
      axis.text.x = ggplot2::element_text(size = 6),
      axis.text.y = ggplot2::element_text(size = 7)
    )
}
