#' How modules relate to each other
#'
#' Draws a tree of the modules, and a heat map of the correlations between their
#' scores. This is WGCNA's eigengene network. Modules that join to the right of
#' the dashed line correlate at 0.7 or more on average. They are a family, and
#' have a box around them. Traits get columns of their own, in which a star
#' marks a `q` of at most 0.05. They do not change the tree. This needs Python.
#'
#' In another `x` than that of the search, the modules may fall into other
#' families. A box then has a name only if it holds the same modules as that
#' family of `modules$table`.
#'
#' With many modules, give the figure about an inch for every eight of them, or
#' `select` some.
#'
#' @param modules The result of [discover_modules()] or [module_scores()]. With
#'   `x`, any modules.
#' @param traits The result of [model_traits()], or any traits that it takes.
#' @param ... Must be empty.
#' @param x What to score the modules in. Its `colData` has the traits that are
#'   named.
#' @param samples A sample sheet with those traits, or its path.
#' @inheritParams plot_traits
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' plot_module_tree(discover_modules(cells), data.frame(hours = cells$hours))
#' @export
plot_module_tree <- function(modules, traits = NULL, ..., x = NULL,
                             samples = NULL, select = NULL) {
  require_some(modules)
  select <- as_selection(select)
  name <- "plot._module_tree.module_tree"
  parts <- call_on_traits(name, own_arguments(), as = "modules")
  n <- length(parts$names)
  contrasts <- as.character(unlist(parts$contrasts))
  is_written <- n + length(contrasts) <= 12
  strip <- correlation_cells(parts$r, parts$q, is_written)
  strip$column <- strip$column + n + 0.3
  cells <- rbind(correlation_cells(parts$correlations, NA, is_written), strip)
  # The tree stands to the left of the first column.
  highest <- max(parts$branches$to_height, 1)
  at <- function(height) 0.4 - height / highest * max(n / 4, 1.5)
  size <- if (n > 30) 6 else 8
  figure(cells, .data$column, .data$row) +
    ggplot2::geom_tile(ggplot2::aes(fill = .data$r), width = 1, height = 1) +
    ggplot2::geom_text(
      ggplot2::aes(label = .data$text, colour = .data$ink), size = size / 3
    ) +
    ggplot2::geom_vline(
      xintercept = at(1 - parts$related), colour = "grey60", linetype = 2
    ) +
    ggplot2::geom_segment(
      ggplot2::aes(
        at(.data$height), .data$place + 1,
        xend = at(.data$to_height), yend = .data$to_place + 1
      ),
      parts$branches, linewidth = 0.3, lineend = "square"
    ) +
    family_boxes(parts$families, size) +
    ggplot2::scale_x_continuous(
      breaks = c(at(c(1, 1 - parts$related)), unique(cells$column)),
      labels = c("r = 0", parts$related, parts$names, contrasts),
      limits = c(at(1.05 * highest), NA), expand = c(0, 0.05),
      guide = ggplot2::guide_axis(angle = 90)
    ) +
    ggplot2::scale_y_reverse(
      breaks = seq_len(n), labels = parts$titles, position = "right",
      expand = c(0, 0.05)
    ) +
    ggplot2::scale_colour_identity() +
    correlation_fill() +
    ggplot2::coord_cartesian(clip = "off") +
    ggplot2::labs(x = NULL, y = NULL, subtitle = parts$note) +
    ggplot2::theme(
      axis.line = ggplot2::element_blank(),
      axis.ticks = ggplot2::element_blank(),
      axis.text = ggplot2::element_text(size = size),
      plot.subtitle = ggplot2::element_text(size = 8, vjust = 3)
    )
}

family_boxes <- function(families, size) {
  from <- families$first + 0.5
  to <- from + families$count
  if (nrow(families) > 0) {
    list(
      ggplot2::annotate("rect",
        xmin = from, xmax = to, ymin = from, ymax = to, fill = NA,
        colour = "black", linewidth = 0.4
      ),
      ggplot2::annotate("text", to, from,
        label = families$family, hjust = 1, vjust = -0.3, size = size / 3,
        fontface = "bold"
      )
    )
  }
}
