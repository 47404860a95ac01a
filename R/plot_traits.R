#' The heat map of modules by traits
#'
#' Cells are coloured by the correlation `r`. A star marks a `q` of at most
#' 0.05.
#'
#' @param result That of [model_traits()], which has a column for each contrast,
#'   or of [associate_traits()], whose `r` for groups has no sign. Of several
#'   cohorts, the combined effects are drawn.
#' @param select The modules to draw, by name or position. By default all.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' plot_traits(model_traits(discover_modules(cells), factor(cells$hours)))
#' @export
plot_traits <- function(result, select = NULL) {
  if (!all(c("module", "trait", "r", "q") %in% names(result))) {
    abort(
      "Expected the result of model_traits() or associate_traits(), but got a ",
      class(result)[1], " without the columns module, trait, r and q."
    )
  }
  if (nrow(result) == 0) {
    abort("There is nothing to draw, as the table has no rows.")
  }
  if ("cohort" %in% names(result)) {
    result <- result[result$cohort == "combined", ]
  }
  names <- unique(as.character(result$module))
  # As text, M10 would come before M2.
  names <- names[order(sub("[0-9]+$", "", names), nchar(names), names)]
  names <- names[chosen(select, names)]
  cells <- result[result$module %in% names, ]
  cells$module <- factor(cells$module, rev(names))
  cells$contrast <- contrast_names(cells)
  if (anyDuplicated(cells[c("module", "contrast")])) {
    abort("The table has two rows for one module and trait. Draw one of them.")
  }
  star <- ifelse(cells$q <= 0.05, "*", "")
  cells$text <- ifelse(is.na(cells$r), "", sprintf("%.2f%s", cells$r, star))
  cells$ink <- ifelse(abs(cells$r) > 0.6 & !is.na(cells$r), "white", "black")
  figure(cells, .data$contrast, .data$module) +
    written_tiles(.data$r) +
    ggplot2::scale_fill_distiller(
      palette = "RdBu", limits = c(-1, 1), na.value = "white"
    ) +
    ggplot2::labs(
      subtitle = "* q at most 0.05",
      fill = if ("estimate" %in% names(result)) "Partial r" else "r"
    )
}

contrast_names <- function(result) {
  trait <- as.character(result$trait)
  if (!"level" %in% names(result)) {
    return(trait)
  }
  against <- paste0(trait, ":\n", result$level, " vs ", result$reference)
  ifelse(is.na(result$level), trait, against)
}
