#' Gene significance against module membership
#'
#' Draws each gene's correlation with a trait against its kME, in a panel for
#' each module. If the points rise or fall to the right, the module's hubs are
#' also the genes that follow the trait most closely. The title gives the
#' correlation of the points, with both signs reversed for any gene whose kME is
#' negative. It has no p-value, since a module's genes are not independent: use
#' [model_traits()] to test the module. This needs Python.
#'
#' @param significance The result of [gene_significance()], with `modules`. Of
#'   several cohorts, the combined rows are drawn.
#' @param trait The name of the trait to draw, or several. By default any in the
#'   table.
#' @param select The modules to draw, by name, label or position. By default,
#'   the six pairs of a module and a trait whose genes have the largest mean
#'   correlation, in size.
#' @param n How many genes to name in each panel. They are those with the
#'   highest kME.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' modules <- discover_modules(cells)
#' genes <- gene_significance(cells, "medium", modules = modules)
#' plot_membership(genes, select = "M2")
#' @export
plot_membership <- function(significance, trait = NULL, select = NULL, n = 5) {
  require_result(significance, "data.frame", "gene_significance")
  points <- call_python("plot._membership.membership_points", list(
    significance = significance, trait = as_text(trait),
    select = as_selection(select), n = n
  ))
  titles <- points$title[!duplicated(points$panel)]
  names(titles) <- unique(points$panel)
  kinds <- c("q above 0.05", "q at most 0.05")
  points$kind <- factor(points$is_significant, c(FALSE, TRUE), kinds)
  hubs <- points[!is.na(points$name), ]
  figure(points, .data$kme, .data$r) +
    ggplot2::geom_hline(yintercept = 0, colour = "grey60") +
    ggplot2::geom_point(ggplot2::aes(colour = .data$kind), size = 1.2) +
    ggplot2::geom_segment(
      ggplot2::aes(xend = .data$name_x, yend = .data$name_y), hubs,
      colour = colours[["orange"]], linewidth = 0.2
    ) +
    ggplot2::geom_text(
      ggplot2::aes(.data$name_x, .data$name_y, label = .data$name), hubs,
      hjust = 0, size = 2.6
    ) +
    ggplot2::geom_blank(ggplot2::aes(.data$right)) +
    ggplot2::scale_x_continuous(breaks = function(x) pretty(pmin(x, 1), 4)) +
    ggplot2::scale_colour_manual(
      values = c("grey60", colours[["blue"]]), drop = FALSE
    ) +
    ggplot2::facet_wrap("panel",
      ncol = 3, scales = "free", labeller = ggplot2::as_labeller(titles)
    ) +
    ggplot2::labs(
      x = "Module membership (kME)", y = "Gene significance (r)", colour = NULL
    ) +
    ggplot2::theme(
      legend.position = "bottom",
      strip.text = ggplot2::element_text(size = 8, hjust = 0)
    )
}
