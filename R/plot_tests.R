#' Plot the permutation test of two groups
#'
#' Draws the result of [compare_groups()]. The first two panels show the number
#' of genes that are specific to each group, and the third shows the test
#' statistic. In each, the histogram is from the permutations and the vertical
#' line is the observed value.
#'
#' @param comparison The result of [compare_groups()].
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:500, ]
#' plot_permutation(
#'   compare_groups(cells, "medium", 1, lambda = 0.6, n_permutations = 9)
#' )
#' @export
plot_permutation <- function(comparison) {
  require_result(comparison, "gradspca_comparison", "compare_groups")
  null <- cbind(comparison$null[2:3], comparison$null_statistics)
  if (nrow(null) == 0) {
    abort("This comparison has no shuffles to draw. Raise n_permutations.")
  }
  both <- sprintf("Both, weighted: p = %.2g", comparison$p_value)
  panel <- in_order(c(names(null)[-3], both))
  shuffles <- data.frame(
    panel = rep(panel, each = nrow(null)), count = unlist(null)
  )
  observed <- data.frame(
    panel, count = c(comparison$counts$observed[2:3], comparison$statistic)
  )
  figure(shuffles, .data$count) +
    ggplot2::geom_histogram(
      binwidth = bin_width,
      fill = "grey60"
    ) +
    ggplot2::geom_vline(
      ggplot2::aes(xintercept = .data$count), observed,
      colour = colours[["orange"]], linewidth = 1
    ) +
    ggplot2::facet_wrap("panel", scales = "free") +
    ggplot2::labs(x = "Specific genes (line: observed)", y = "Shuffles")
}

# Whole numbers get whole bins.
bin_width <- function(values) {
  width <- diff(range(values)) / 15
  if (width == 0 || all(values == round(values))) floor(width) + 1 else width
}

#' Plot the enriched gene sets of each module
#'
#' Draws bar charts of each module's most significantly enriched gene sets. A
#' bar's length is -log10 of the term's `q`, and its text says how many of the
#' set's genes are in the module. Terms with `q` above 0.05 are grey. Up to 20
#' modules get a panel each, and more than 20 share a single panel.
#'
#' @param enrichment The result of [enrich()].
#' @param n The number of terms to show for each module. The default is five, or
#'   one if the modules share a panel.
#' @param select The modules to draw, by name, label or position. The default is
#'   all.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' sets <- list(
#'   mitosis = c("CDK1", "CCNB1", "CDC20", "TOP2A", "BIRC5"),
#'   muscle = c("MYH3", "TNNT2", "ACTA1", "MYL1", "TNNC1")
#' )
#' plot_enrichment(enrich(discover_modules(myoblasts(), 2), sets))
#' @export
plot_enrichment <- function(enrichment, n = NULL, select = NULL) {
  require_result(enrichment, "data.frame", "enrich")
  labels <- module_labels(enrichment)
  if (nrow(enrichment) > 0) {
    every <- unique(as.character(enrichment$module))
    wanted <- every[chosen(select, every, labels = labels)]
    enrichment <- enrichment[enrichment$module %in% wanted, ]
  }
  found <- enrichment[enrichment$overlap > 0, ]
  if (nrow(found) == 0) {
    abort("No term in this table overlaps a module: there is nothing to draw.")
  }
  is_shared <- length(unique(found$module)) > most_panels
  if (is.null(n)) n <- if (is_shared) 1 else 5
  top <- first_rows(found, found$module, n)
  top$row <- factor(seq_len(nrow(top)))
  top$module <- in_order(
    (if (is_shared) module_titles else panel_titles)(top$module, labels)
  )
  terms <- vapply(chartr("_", " ", top$term), toString, "", width = 60)
  if (is_shared) terms <- paste0(terms, "   ", top$module)
  figure(top, -log10(pmax(.data$q, 1e-300)), .data$row) +
    ggplot2::geom_vline(
      xintercept = -log10(0.05), colour = colours[["orange"]], linetype = 2
    ) +
    ggplot2::geom_col(
      ggplot2::aes(fill = .data$q <= 0.05), show.legend = FALSE
    ) +
    ggplot2::geom_text(
      ggplot2::aes(label = paste(.data$overlap, "of", .data$term_size)),
      hjust = -0.1, size = 2.5
    ) +
    (if (!is_shared) {
      ggplot2::facet_grid(module ~ ., scales = "free_y", space = "free_y")
    }) +
    ggplot2::scale_fill_manual(
      values = c("TRUE" = colours[["blue"]], "FALSE" = "grey60")
    ) +
    ggplot2::scale_x_continuous(expand = ggplot2::expansion(c(0, 0.2))) +
    labelled_rows(unname(terms)) +
    ggplot2::theme(strip.text.y = ggplot2::element_text(angle = 0, hjust = 0)) +
    ggplot2::labs(y = NULL, x = paste(
      "-log10 q, against", counted(top$background_size[1], "gene")
    ))
}
