#' The heat map of modules by traits
#'
#' Each cell has a module's correlation `r` with a trait, and a star if its `q`
#' is at most 0.05. The traits stand in the order in which you gave them. This
#' is the counterpart of WGCNA's `labeledHeatmap()`. It needs Python.
#'
#' @param result That of [model_traits()], which has a column for each contrast,
#'   or of [associate_traits()], whose `r` for groups has no sign. Of several
#'   cohorts, the combined effects are drawn.
#' @param select The modules to draw, by name, label or position. By default
#'   all.
#' @param cluster Whether to put modules next to each other whose correlations
#'   with the traits are alike. If not, they keep their own order, or that of
#'   `select`.
#'
#' @return A ggplot.
#'
#' @seealso [plot_module_tree()] shows how the modules relate to each other.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' plot_traits(model_traits(discover_modules(cells), factor(cells$hours)))
#' @export
plot_traits <- function(result, select = NULL, cluster = TRUE) {
  if (!all(c("module", "trait", "r", "q") %in% names(result))) {
    abort(
      "Expected the result of model_traits() or associate_traits(), but got a ",
      class(result)[1], " without the columns module, trait, r and q."
    )
  }
  grids <- call_python("plot._trait_heatmap.trait_grids", list(
    result = result, select = as_selection(select), cluster = cluster
  ))
  cells <- correlation_cells(grids$r, grids$q)
  headings <- sub(": ", ":\n", grids$contrasts, fixed = TRUE)
  cells$column <- factor(cells$column, labels = make.unique(headings))
  on_top <- if (grids$is_tall) ggplot2::guide_axis(angle = 45) else
    ggplot2::guide_none()
  figure(cells, .data$column, factor(.data$row)) +
    written_tiles(.data$r) +
    labelled_rows(grids$titles) +
    correlation_fill() +
    ggplot2::guides(x.sec = on_top) +
    ggplot2::labs(
      subtitle = "* q at most 0.05",
      fill = if ("estimate" %in% names(result)) "Partial r" else "r"
    )
}

# Names or labels, positions, or a flag for each module.
as_selection <- function(select) {
  if (is.factor(select)) as_text(select) else as_vector(select)
}

# A row for each cell of a matrix, with the `text` to write in it.
correlation_cells <- function(r, q = NA, is_written = TRUE) {
  cells <- data.frame(row = c(row(r)), column = c(col(r)), r = c(r))
  number <- ifelse(is_written & !is.na(cells$r), sprintf("%.2f", cells$r), "")
  star <- ifelse((c(q) <= 0.05) %in% TRUE, "*", "")
  cells$text <- paste0(number, star, recycle0 = TRUE)
  # This palette is paler than Python's, so black is legible for longer.
  cells$ink <- ifelse(abs(cells$r) > 0.8 & !is.na(cells$r), "white", "black")
  cells$r <- pmin(pmax(cells$r, -1), 1)
  cells
}

correlation_fill <- function() {
  ggplot2::scale_fill_distiller(
    palette = "RdBu", limits = c(-1, 1), na.value = "white"
  )
}
