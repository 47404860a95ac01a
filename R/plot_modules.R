#' Plot an overview of all modules
#'
#' Draws one row per module. Each row shows the module's top hubs, its number of
#' genes, its strength next to the strength that noise could reach, a heat map
#' of its scores, and any label. A star marks a module whose score is driven by
#' only one to three samples. If no modules were found, the figure says why.
#'
#' In the heat map, the samples are sorted by group, then by the module on which
#' they score highest, and then by that score. With over 200 samples, each
#' column is the mean of neighbouring samples from one group.
#'
#' Sixty modules fit on a figure of 9 by 7 inches. This function does not need
#' Python.
#'
#' @param modules,x The result of [discover_modules()].
#' @param groups The group of each sample, as one label per sample. A numeric
#'   variable with over 12 different values, such as age, sorts the samples
#'   instead of grouping them.
#' @param select The modules to draw, by name, label or position. The default is
#'   all.
#' @param ... Passed to `plot_modules()`.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' plot(discover_modules(cells), cells$hours)
#' @export
plot_modules <- function(modules, groups = NULL, select = NULL) {
  require_result(modules, "gradspca_modules", "discover_modules")
  if (modules$n_modules == 0) {
    return(reason_figure(modules))
  }
  known <- module_labels(modules)
  places <- chosen(select, names(modules$genes), labels = known)
  table <- modules$table[places, ]
  table$row <- seq_along(places)
  scores <- modules$scores[, places, drop = FALSE]
  scores[is.na(scores)] <- 0
  labels <- sample_labels(samples_of(scores), groups, "groups", FALSE)
  samples <- sample_layout(scores, labels)
  # Points, so that 60 rows fit in 7 inches.
  text_size <- min(9, max(420 / nrow(table), 4))
  figure(table, y = .data$row) +
    row_stripes(table) +
    size_bars(table, text_size) +
    strength_marks() +
    score_tiles(scores, samples) +
    overview_columns(samples) +
    ggplot2::scale_y_reverse(
      breaks = table$row,
      labels = overview_names(named_genes(modules)[places], table),
      sec.axis = ggplot2::dup_axis(
        labels = module_titles(rownames(table), known)
      )
    ) +
    ggplot2::coord_cartesian(expand = FALSE, clip = "off") +
    ggplot2::labs(
      x = samples$caption, y = NULL, fill = "Score", colour = NULL,
      subtitle = overview_title(modules, table)
    ) +
    overview_theme(text_size)
}

#' @rdname plot_modules
#' @export
plot.gradspca_modules <- function(x, ...) plot_modules(x, ...)

# ggplot2 has one coordinate system, so each part has a stretch of its x axis.
overview_parts <- list(
  size = c(0, 1.3), strength = c(1.4, 2.7), score = c(3, 8)
)

placed <- function(part, share) {
  overview_parts[[part]][1] + share * diff(overview_parts[[part]])
}

reason_figure <- function(modules) {
  reason <- paste(utils::capture.output(print(modules)), collapse = " ")
  ggplot2::ggplot() +
    ggplot2::annotate("text", 0, 0,
      label = paste(strwrap(reason, 60), collapse = "\n")
    ) +
    ggplot2::theme_void()
}

row_stripes <- function(table) {
  rows <- table$row[table$row %% 2 == 0]
  if (length(rows) > 0) {
    ggplot2::annotate("rect",
      xmin = 0, xmax = placed("strength", 1), ymin = rows - 0.5,
      ymax = rows + 0.5, fill = "grey94"
    )
  }
}

# Every bar has its number, which the last third is kept for.
size_bars <- function(table, text_size) {
  ends <- placed("size", log(table$size) / log(max(table$size, 2)) / 1.5)
  list(
    ggplot2::annotate("rect",
      xmin = 0, xmax = ends, ymin = table$row - 0.35, ymax = table$row + 0.35,
      fill = "grey60"
    ),
    ggplot2::annotate("text", ends + 0.03, table$row,
      label = format(table$size, big.mark = ",", trim = TRUE), hjust = 0,
      size = min(text_size, 7) / ggplot2::.pt
    )
  )
}

strength_marks <- function() {
  kinds <- c(Strength = colours[["blue"]], Noise = colours[["orange"]])
  list(
    ggplot2::geom_linerange(colour = "grey60", ggplot2::aes(
      xmin = placed("strength", .data$null_strength),
      xmax = placed("strength", .data$strength)
    )),
    ggplot2::geom_point(size = 1.3, ggplot2::aes(
      placed("strength", .data$null_strength), colour = "Noise"
    )),
    ggplot2::geom_point(size = 1.3, ggplot2::aes(
      placed("strength", .data$strength), colour = "Strength"
    )),
    ggplot2::scale_colour_manual(values = kinds, breaks = names(kinds))
  )
}

# The colours end at `limit` standard deviations.
score_tiles <- function(scores, samples, limit = 3) {
  sizes <- lengths(samples$columns)
  edges <- placed("score", cumsum(c(0, sizes)) / nrow(scores))
  means <- rowsum(
    scores[unlist(samples$columns), , drop = FALSE],
    rep(seq_along(sizes), sizes)
  ) / sizes
  tiles <- data.frame(
    left = edges[row(means)], right = edges[row(means) + 1],
    row = as.vector(col(means)), score = as.vector(means)
  )
  list(
    ggplot2::geom_rect(data = tiles, ggplot2::aes(
      xmin = .data$left, xmax = .data$right, ymin = .data$row - 0.5,
      ymax = .data$row + 0.5, fill = pmin(pmax(.data$score, -limit), limit)
    )),
    ggplot2::geom_vline(
      xintercept = placed("score", c(0, samples$borders, 1)), linewidth = 0.3
    ),
    ggplot2::scale_fill_distiller(palette = "RdBu", limits = c(-limit, limit))
  )
}

overview_columns <- function(samples) {
  most <- max(lengths(samples$columns))
  titles <- c(
    "Genes\n(log scale)", "Strength",
    if (most == 1) "Scores" else
      paste("Scores, as means of up to", counted(most, "sample"))
  )
  ticks <- c(0, 0.5, 1)
  ggplot2::scale_x_continuous(
    breaks = c(placed("strength", ticks), placed("score", samples$ticks)),
    labels = c(ticks, samples$names),
    guide = ggplot2::guide_axis(angle = 45),
    sec.axis = ggplot2::dup_axis(
      name = NULL, breaks = unname(vapply(overview_parts, mean, 0)),
      labels = titles, guide = ggplot2::guide_axis(angle = NULL)
    )
  )
}

overview_names <- function(genes, table, shown = 3, longest = 18) {
  hubs <- vapply(genes, function(own) {
    own <- paste(utils::head(own, shown))
    toString(vapply(own, toString, "", width = longest))
  }, "")
  paste0(hubs, "   ", rownames(table), ifelse(table$few_samples, "*", ""))
}

overview_title <- function(modules, table) {
  paste0(
    if (nrow(table) < modules$n_modules) paste(nrow(table), "of "),
    counted(modules$n_modules, "module"), " in ",
    counted(nrow(modules$scores), "sample"),
    if (any(table$few_samples)) " (* driven by one to three samples)"
  )
}

overview_theme <- function(text_size) {
  ggplot2::theme(
    axis.line = ggplot2::element_blank(),
    axis.ticks.y = ggplot2::element_blank(),
    axis.ticks.x.top = ggplot2::element_blank(),
    axis.text = ggplot2::element_text(colour = "black", size = 8),
    axis.text.y = ggplot2::element_text(size = text_size),
    axis.title.x = ggplot2::element_text(hjust = 1, size = 9),
    plot.title.position = "plot",
    legend.justification = "top"
  )
}
