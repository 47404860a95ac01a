# The samples along the heat map of plot_modules(): the `columns` that they are
# averaged in, and as shares of its width, the `borders` of groups and the
# `ticks` that have `names`.

sample_layout <- function(scores, labels, most_columns = 200,
                          most_levels = 12) {
  highest <- max.col(scores, "first")
  sorted <- order(highest, -scores[cbind(seq_along(highest), highest)])
  layout <- if (is.null(labels)) {
    list(
      parts = list(sorted),
      caption = "Samples, by the module that they score highest on"
    )
  } else if (is.numeric(labels) &&
               length(unique(stats::na.omit(labels))) > most_levels) {
    along_gradient(labels)
  } else {
    in_groups(sorted, labels)
  }
  step <- ceiling(nrow(scores) / most_columns)
  runs <- lapply(layout$parts, function(rows) {
    count <- ceiling(length(rows) / step)
    split(rows, ((seq_along(rows) - 1) * count) %/% length(rows))
  })
  c(layout, list(columns = unlist(runs, FALSE, FALSE)))
}

along_gradient <- function(values) {
  sorted <- order(values)
  ranks <- floor(seq(1, sum(!is.na(values)), length.out = 5))
  list(
    parts = list(sorted), caption = "Samples, by value",
    ticks = (ranks - 0.5) / length(values),
    names = sprintf("%.4g", as.double(values[sorted[ranks]]))
  )
}

in_groups <- function(sorted, labels, most_names = 20) {
  parts <- split(sorted, addNA(factor(labels), ifany = TRUE)[sorted])
  names <- replace(names(parts), is.na(names(parts)), "missing")
  shares <- unname(lengths(parts)) / length(sorted)
  middles <- cumsum(shares) - shares / 2
  shown <- with_room(middles, shares, 1 / most_names)
  list(
    parts = parts, caption = "Samples, by group",
    borders = if (length(parts) <= 3 * most_names) cumsum(shares),
    ticks = middles[shown], names = names[shown]
  )
}
