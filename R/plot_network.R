#' Draw the network of a module's genes
#'
#' Genes are dots, coloured by module. They lie close together if few edges lead
#' from one to the other, and named genes are then moved apart until their names
#' fit. So distances are only a rough guide. A larger dot has a higher kME, a
#' darker line a stronger correlation, and a dashed line a negative one. The
#' same network always gives the same picture. This needs Python.
#'
#' The names are spaced for a figure of about 9 by 7 inches, or larger with over
#' 40 of them.
#'
#' @param network The result of [module_network()], with up to 3,000 genes.
#' @param n How many genes to name, up to 200. The modules take turns to name
#'   their next hub.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' modules <- discover_modules(cells)
#' plot_network(module_network(cells, modules, select = 1:2, n_genes = 15))
#' @export
plot_network <- function(network, n = 40) {
  parts <- call_on_network("layout", network, list(n = n))
  nodes <- parts$nodes
  nodes$title <- in_order(nodes$title)
  figure(nodes, .data$x, .data$y) +
    ggplot2::geom_segment(
      ggplot2::aes(
        xend = .data$to_x, yend = .data$to_y, alpha = .data$shade,
        linetype = ifelse(.data$is_negative, "dashed", "solid")
      ),
      parts$edges, colour = "grey20", linewidth = 0.3
    ) +
    ggplot2::geom_point(ggplot2::aes(
      colour = .data$title, shape = .data$title, size = sqrt(.data$area) / 2.6
    )) +
    ggplot2::geom_label(
      ggplot2::aes(label = .data$name), nodes[!is.na(nodes$name), ],
      size = 2.7, vjust = -0.35, alpha = 0.75, label.size = NA,
      label.padding = ggplot2::unit(1, "pt")
    ) +
    group_colours(nodes$title) +
    ggplot2::scale_shape_manual(
      values = rep_len(c(16, 15, 17, 18, 8), nlevels(nodes$title))
    ) +
    ggplot2::scale_alpha_identity() +
    ggplot2::scale_linetype_identity() +
    ggplot2::scale_size_identity() +
    ggplot2::coord_cartesian(xlim = c(-0.03, 1.03), ylim = 0:1, clip = "off") +
    ggplot2::labs(colour = NULL, shape = NULL, subtitle = parts$note) +
    ggplot2::theme_void() +
    ggplot2::theme(
      plot.background = ggplot2::element_rect("white", NA),
      plot.margin = ggplot2::margin(6, 6, 6, 6)
    )
}
