# What all figures share.

utils::globalVariables(".data")

# Okabe and Ito's colours, which stay distinct under colour blindness.
colours <- c(
  blue = "#0072B2", orange = "#D55E00", green = "#009E73", pink = "#CC79A7",
  amber = "#E69F00", sky = "#56B4E9", black = "#000000", yellow = "#F0E442"
)

figure <- function(data, ...) {
  ggplot2::ggplot(data, ggplot2::aes(...)) +
    ggplot2::theme_classic() +
    ggplot2::theme(
      strip.background = ggplot2::element_blank(), strip.clip = "off"
    )
}

# A heat map whose cells have a `text` in an `ink`.
written_tiles <- function(fill) {
  list(
    ggplot2::geom_tile(ggplot2::aes(fill = {{ fill }}), colour = "white"),
    ggplot2::geom_text(
      ggplot2::aes(label = .data$text, colour = .data$ink), size = 2.8
    ),
    ggplot2::scale_colour_identity(),
    ggplot2::scale_x_discrete(guide = ggplot2::guide_axis(angle = 45)),
    ggplot2::labs(x = NULL, y = NULL),
    ggplot2::theme(
      axis.line = ggplot2::element_blank(),
      axis.ticks = ggplot2::element_blank()
    )
  )
}

# Keeps the order in which values first appear.
in_order <- function(values) factor(values, unique(values))

group_colours <- function(labels) {
  values <- rep_len(unname(colours), length(unique(labels)))
  ggplot2::scale_colour_manual(values = values, na.value = "grey60")
}

# One row of the axis for each label, from the top, even if labels repeat.
labelled_rows <- function(labels) {
  ggplot2::scale_y_discrete(
    labels = function(rows) labels[as.integer(rows)], limits = rev
  )
}

# The weights and scores of modules, or the loadings and scores of a fit.
drawn_columns <- function(result) {
  if (is_modules(result)) {
    require_some(result)
    weights <- result$weights
    rownames(weights) <-
      symbols_or_ids(gene_labels(weights), result[["symbols"]])
    titles <- panel_titles(colnames(weights), module_labels(result))
    return(list(
      loadings = weights, scores = result$scores,
      titles = titled(titles, result$table$variance_explained)
    ))
  }
  require_result(result, "gradspca_fit", "fit() or discover_modules")
  list(
    loadings = result$rotation, scores = result[["x"]],
    titles = titled(colnames(result$rotation), result$explained_variance_ratio)
  )
}

titled <- function(names, shares) {
  share <- 100 * shares
  text <- ifelse(share >= 1, sprintf("%.1f", share), sprintf("%.2g", share))
  paste0(names, " (", text, "%)")
}

first_rows <- function(table, groups, n) {
  require_count(n, "n")
  table[stats::ave(seq_along(groups), groups, FUN = seq_along) <= n, ]
}

# The runs to name on an axis: from the largest down, each clear of the others.
with_room <- function(middles, sizes, room) {
  named <- integer()
  for (run in order(-sizes)) {
    if (all(abs(middles[named] - middles[run]) >= room)) {
      named <- c(named, run)
    }
  }
  sort(named)
}
