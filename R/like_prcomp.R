#' Biplots, scree plots and loadings, as for prcomp()
#'
#' `biplot()`, `screeplot()` and `loadings()` work on the result of [fit()] or
#' [discover_modules()]. For modules, the genes' weights are used as the
#' loadings.
#'
#' The results do not have the class `prcomp`. If they did, packages such as
#' factoextra would assume that the few components explain all of the variance.
#' [summary()] gives the correct fractions.
#'
#' @param x The result of [fit()] or [discover_modules()].
#' @param choices The two components or modules to plot, by position or name.
#' @param scale,pc.biplot As in [stats::biplot.prcomp()].
#' @param n The maximum number of genes to draw for each axis. The genes with
#'   the largest absolute loadings are drawn.
#' @param xlabs A label for each sample. The default is the sample's name, or a
#'   dot if there are over 30 samples.
#' @param ylabs A label for each gene of the data. The labels of arrows that
#'   point the same way, as most do in a sparse component, are printed as one
#'   list.
#' @param xlab,ylab,main The axis titles and the main title.
#' @param name The element to extract with `$`. The names of both `prcomp()` and
#'   `princomp()` work: `rotation` or `loadings` for the loadings, and `x` or
#'   `scores` for the scores.
#' @param ... Passed to [stats::biplot()] or [stats::screeplot()].
#'
#' @return
#' * `biplot()` draws with base graphics, and invisibly returns the coordinates
#'   of the `samples` and of the `genes`.
#' * `screeplot()` draws with base graphics. It shows the variance of each
#'   component's scores, or the variance that each module explains, in units of
#'   one standardised gene's variance.
#' * `loadings()` returns a matrix with genes in rows, and components or modules
#'   in columns.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' result <- fit(myoblasts(), ncomponents = 3)
#' biplot(result)
#' screeplot(result)
#' head(loadings(result))
#' @name like_prcomp
#' @importFrom stats biplot screeplot
#' @export
biplot.gradspca_fit <- function(x, choices = 1:2, scale = 1, pc.biplot = FALSE,
                                ..., n = 5, xlabs = NULL, ylabs = NULL,
                                xlab = NULL, ylab = NULL) {
  require_count(n, "n")
  columns <- drawn_columns(x)
  spread <- score_sdev(x)
  if (ncol(columns$loadings) < 2) {
    abort("A biplot needs two axes. Use plot_scores() and plot_loadings().")
  }
  places <- two_of(choices, colnames(columns$loadings), "choices")
  count <- nrow(columns$scores)
  stretch <- (spread[places] * sqrt(count))^scale
  if (pc.biplot) stretch <- stretch / sqrt(count)
  samples <- sweep(columns$scores[, places, drop = FALSE], 2, stretch, "/")
  genes <- sweep(columns$loadings[, places, drop = FALSE], 2, stretch, "*")
  if (is.null(xlabs)) {
    xlabs <- if (count > 30) rep("o", count) else gene_labels(samples)
  }
  if (is.null(ylabs)) ylabs <- gene_labels(genes)
  if (length(ylabs) != nrow(genes)) {
    abort("ylabs must have one label for each of the ", nrow(genes), " genes.")
  }
  rows <- unique(unlist(lapply(member_rows(abs(genes)), utils::head, n)))
  genes <- genes[rows, , drop = FALSE]
  titles <- columns$titles[places]
  draw_biplot(samples, genes, as.character(ylabs)[rows],
    xlabs = xlabs, xlab = c(xlab, titles[1])[1], ylab = c(ylab, titles[2])[1],
    ...
  )
  invisible(list(samples = samples, genes = genes))
}

#' @rdname like_prcomp
#' @export
biplot.gradspca_modules <- biplot.gradspca_fit

#' @rdname like_prcomp
#' @export
screeplot.gradspca_fit <- function(x, ..., main = deparse1(substitute(x))) {
  screeplot(list(sdev = score_sdev(x)), ..., main = main)
}

#' @rdname like_prcomp
#' @export
screeplot.gradspca_modules <- function(x, ..., main = deparse1(substitute(x))) {
  require_some(x)
  variances <- x$table$variance_explained * sum(x$fitted)
  sdev <- stats::setNames(sqrt(variances), names(x$genes))
  screeplot(list(sdev = sdev), ..., main = main)
}

# stats::loadings() is not generic, but reads x$loadings. A method, unlike a
# field, also serves results that were saved without one.

#' @rdname like_prcomp
#' @export
`$.gradspca_fit` <- function(x, name) {
  field_of(x, name, c(loadings = "rotation", scores = "x"))
}

#' @rdname like_prcomp
#' @export
`$.gradspca_modules` <- function(x, name) {
  field_of(x, name, c(loadings = "weights", rotation = "weights", x = "scores"))
}

field_of <- function(result, name, aliases) {
  if (name %in% setdiff(names(aliases), names(result))) name <- aliases[[name]]
  .subset2(result, name, exact = FALSE)
}

score_sdev <- function(result) {
  scores <- drawn_columns(result)$scores
  if (is.null(scores)) {
    abort(
      "This fit has no scores, since it was not made from samples. See ",
      "summary() and plot_loadings(), or get scores with predict()."
    )
  }
  apply(scores, 2, stats::sd, na.rm = TRUE)
}

# `expand` leaves room for the lists of genes beyond the arrows.
draw_biplot <- function(samples, genes, labels, ..., expand = 0.8,
                        cex = 0.7, col = c("grey45", colours[["orange"]])) {
  biplot(samples, genes,
    ylabs = listed_by_direction(genes, labels), ...,
    expand = expand, cex = cex, col = col, xpd = NA
  )
}

# The labels of arrows that point one way, as one list at the longest of them.
listed_by_direction <- function(tips, labels, ways = 12) {
  way <- round(atan2(tips[, 2], tips[, 1]) / (2 * pi) * ways) %% ways
  listed <- character(length(labels))
  longest_first <- order(-rowSums(tips^2))
  for (rows in split(longest_first, way[longest_first])) {
    listed[rows[1]] <- paste(labels[rows], collapse = "\n")
  }
  listed
}
