#' Plot modules and their effects across cohorts
#'
#' `plot_cohorts()` draws a heat map of modules by cohorts. The colour is the
#' mean correlation between the module's genes in that cohort. A cross marks a
#' cohort in which the module does not hold.
#'
#' `plot_forest()` draws forest plots that compare a trait's effect across
#' cohorts. Each panel shows one module and one comparison, such as cases
#' against controls. It has each cohort's estimate with its confidence interval,
#' and the combined estimate at the bottom. This function needs Python.
#'
#' @param modules The result of [discover_modules()] for several cohorts.
#' @param effects The result of [model_traits()] for modules of several cohorts.
#' @param select The modules to draw, by name or label. `plot_cohorts()` also
#'   takes positions, and by default draws all modules. `plot_forest()` by
#'   default draws the six combined effects with the smallest p-values.
#' @param trait The name of the trait to draw. By default all traits are
#'   included.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' modules <- discover_modules(list(a = cells[, c(TRUE, FALSE)],
#'                                  b = cells[, c(FALSE, TRUE)]))
#' plot_cohorts(modules)
#' plot_forest(model_traits(modules, "medium", x = cells), select = "M2")
#' @export
plot_cohorts <- function(modules, select = NULL) {
  require_result(modules, "gradspca_modules", "discover_modules")
  cells <- modules[["cohort_table"]]
  if (is.null(cells)) {
    abort(
      "These modules come from one cohort. Pass several to the search, or ",
      "name the column that divides the samples as cohorts."
    )
  }
  require_some(modules)
  labels <- module_labels(modules)
  genes <- named_genes(modules)
  genes <- genes[chosen(select, names(genes), labels = labels)]
  hubs <- vapply(genes, function(own) toString(utils::head(own, 3), 40), "")
  cells <- cells[cells$module %in% names(genes), ]
  titles <- paste0(hubs, "  ", module_titles(names(genes), labels))
  cells$module <- factor(cells$module, rev(names(genes)), rev(titles))
  cells$cohort <- in_order(cells$cohort)
  is_written <- nlevels(cells$cohort) <= 12 & !is.na(cells$correlation)
  cells$text <- trimws(paste(
    ifelse(is_written, sprintf("%.2f", cells$correlation), ""),
    ifelse(cells$holds, "", "x")
  ))
  cells$shade <- pmax(cells$correlation, 0)
  is_dark <- cells$shade > 0.6 * max(cells$shade, na.rm = TRUE)
  cells$ink <- ifelse(is_dark %in% TRUE, "white", "black")
  figure(cells, .data$cohort, .data$module) +
    written_tiles(.data$shade) +
    ggplot2::scale_fill_distiller(
      direction = 1, limits = c(0, NA), na.value = "white"
    ) +
    ggplot2::labs(subtitle = "x: does not hold there", fill = "Mean r")
}

#' @rdname plot_cohorts
#' @export
plot_forest <- function(effects, select = NULL, trait = NULL) {
  rows <- call_python("plot._cohorts.forest_rows", list(
    effects = effects, select = as_text(select), trait = trait
  ))
  rows$title <- in_order(rows$title)
  cohorts <- unique(rows$cohort[order(rows$is_combined)])
  rows$cohort <- factor(rows$cohort, rev(cohorts))
  figure(rows, .data$estimate, .data$cohort, colour = .data$is_combined) +
    ggplot2::geom_vline(xintercept = 0, colour = "grey60") +
    ggplot2::geom_linerange(
      ggplot2::aes(xmin = .data$lower, xmax = .data$upper), na.rm = TRUE
    ) +
    ggplot2::geom_point(ggplot2::aes(shape = .data$is_combined), size = 2.5) +
    ggplot2::scale_colour_manual(values = unname(colours), guide = "none") +
    ggplot2::scale_shape_manual(values = c(15, 18), guide = "none") +
    ggplot2::facet_wrap(~title, scales = "free_x") +
    ggplot2::labs(x = "Effect on the score", y = NULL) +
    ggplot2::theme(strip.text = ggplot2::element_text(size = 8, hjust = 0))
}
