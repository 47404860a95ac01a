#' @rdname plot_heatmap
#' @export
plot_module_scores <- function(scores, groups, select = NULL) {
  require_some(scores)
  most <- if (is_modules(scores)) most_panels else Inf
  known <- module_labels(scores)
  if (is_modules(scores)) scores <- scores$scores
  labels <- factor(sample_labels(samples_of(scores), groups, "groups"))
  if (ncol(scores) == 0) {
    abort("There are no modules to draw, as scores has no columns.")
  }
  places <- chosen(select, colnames(scores), most, known)
  shown <- scores[, places, drop = FALSE]
  titles <- panel_titles(colnames(shown), known)
  points <- data.frame(
    group = labels, score = as.vector(dense_matrix(shown)),
    module = in_order(rep(titles, each = nrow(shown)))
  )
  figure(points, .data$group, .data$score) +
    ggplot2::geom_boxplot(outlier.shape = NA, na.rm = TRUE) +
    ggplot2::geom_point(ggplot2::aes(colour = .data$group),
      points[rep(dotted(labels, ncol(shown)), ncol(shown)), ],
      position = ggplot2::position_jitter(0.2, 0, seed = 0),
      size = 0.8, alpha = 0.7, show.legend = FALSE, na.rm = TRUE
    ) +
    ggplot2::facet_wrap("module", scales = "free_y", ncol = 5) +
    group_colours(labels) +
    ggplot2::scale_x_discrete(guide = ggplot2::guide_axis(angle = 35)) +
    ggplot2::labs(
      x = NULL, y = "Score",
      subtitle = the_rest(select, ncol(shown), ncol(scores))
    )
}

# Which samples get a dot. Over `most` are slow to draw, and hide the boxes.
dotted <- function(labels, n_panels, most = 2e5) {
  if (length(labels) * n_panels <= most) {
    return(rep(TRUE, length(labels)))
  }
  each <- max(most %/% (n_panels * nlevels(labels)), 1)
  stats::ave(logical(length(labels)), labels, FUN = function(group) {
    seq_along(group) %in% round(seq(1, length(group), length.out = each))
  })
}
