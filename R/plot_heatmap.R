#' Plot the gene correlations and scores of modules
#'
#' `plot_heatmap()` draws a heat map of the correlations between the
#' modules' genes. The genes are ordered by module, so each module appears as a
#' block on
#' the diagonal.
#'
#' `plot_module_scores()` draws box plots of each module's scores by group, with
#' one point per sample.
#'
#' @details
#' If the heat map has up to 40 genes, all are named. Otherwise each module is
#' marked with its top hub. If there are over 600 genes, only each module's top
#' genes are drawn: an equal share of the 600, but at least five.
#'
#' The heat map uses the kind of correlation, the covariates and the treatment
#' of missing values with which the modules were found. It needs Python unless
#' all of these were left at their defaults.
#'
#' @inheritParams module_scores
#' @param covariates Unwanted effects to remove from every gene first. The
#'   default is the covariates that were removed when the modules were found.
#' @param scores The result of [discover_modules()] or [module_scores()].
#' @param groups The group of each sample, as one label per sample.
#'   `plot_heatmap()` also accepts the name of a column in `colData`, and draws
#'   one panel per group, on the same colour scale.
#' @param select The modules to draw, by name, label or position. The default is
#'   all, except that `plot_module_scores()` draws only the first 20 modules
#'   from `discover_modules()`.
#'
#' @return A ggplot.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()
#' modules <- find_modules(fit(cells, ncomponents = 3))
#' plot_heatmap(cells, modules, "medium")
#' plot_module_scores(module_scores(cells, modules), cells$hours)
#' @export
plot_heatmap <- function(x, modules, groups = NULL, assay.type = NULL,
                         covariates = NULL, select = NULL) {
  require_some(modules)
  modules <- checked_modules(modules)
  members <- as_members(modules)
  values <- module_values(modules, x, assay.type)
  genes <- drawn_genes(members, modules, values, select)
  labels <- if (is.null(groups)) "All" else sample_labels(x, groups, "groups")
  parts <- split(seq_len(ncol(values)), labels, drop = TRUE)
  places <- seq_len(nrow(genes$members))
  cells <- expand.grid(
    row = places, column = places,
    panel = sprintf("%s (%d samples)", names(parts), lengths(parts))
  )
  kind <- c(as.character(members[["found_with"]]), "pearson")[1]
  rows <- genes$members$row
  drawn <- if (is_plain(members, modules) && is.null(covariates)) {
    dense_matrix(values[rows, , drop = FALSE])
  }
  cells$r <- unlist(if (!is.null(drawn) && all(is.finite(drawn))) {
    lapply(parts, function(part) {
      crossprod(scale(t(drawn[, part, drop = FALSE]))) / (length(part) - 1)
    })
  } else {
    name <- "statistics._standardised_members.member_correlations"
    call_on_modules(name, list(
      x = x, modules = modules, assay.type = assay.type, columns = I(rows - 1L),
      parts = lapply(unname(parts), function(i) I(i - 1L)),
      covariates = covariates
    ))
  })
  figure(cells, .data$column, .data$row, fill = pmin(pmax(.data$r, -1), 1)) +
    ggplot2::geom_raster() +
    module_marks(genes$members) +
    ggplot2::facet_wrap("panel", ncol = 3) +
    ggplot2::scale_fill_distiller(
      palette = "RdBu", limits = c(-1, 1), na.value = "white"
    ) +
    ggplot2::coord_fixed(expand = FALSE) +
    ggplot2::labs(
      x = NULL, y = NULL, fill = correlation_titles[[kind]],
      subtitle = genes$note
    )
}

# Whether Pearson's correlation of the values as they are found the modules.
is_plain <- function(members, modules) {
  all(members[["found_with"]] %in% "pearson") &&
    is.null(attr(members, "conversion")) && length(modules[["effects"]]) == 0 &&
    length(attr(members, "source")$covariates) == 0
}

correlation_titles <- c(
  pearson = "Correlation", spearman = "Spearman's\ncorrelation",
  bicor = "Biweight\nmidcorrelation"
)

# The `members` to draw, each with its `row` of the values, and a `note`.
drawn_genes <- function(members, modules, values, select, most = 600,
                        fewest_each = 5) {
  members$row <- member_places(members, modules, values)
  every <- levels(factor(members$module))
  wanted <- chosen(select, every, labels = module_labels(members))
  place <- match(members$module, every[wanted])
  # merge() sorts the genes by name, and each module's hub is to come first.
  ranks <- if (is_ours(members)) members$hub_rank else seq_along(place)
  members <- members[order(place, ranks, na.last = NA), ]
  absent <- unique(members$gene[is.na(members$row)])
  members <- members[!is.na(members$row), ]
  each <- max(most %/% max(place, na.rm = TRUE), fewest_each)
  is_shown <- nrow(members) <= most |
    sequence(rle(as.character(members$module))$lengths) <= each
  notes <- c(
    if (!all(is_shown)) {
      sprintf("Up to %d genes of each module, the strongest.", each)
    },
    if (length(absent) > 0) {
      paste0("The data lacks ", counted(length(absent), "gene"), ".")
    }
  )
  list(
    members = members[is_shown, ],
    note = if (length(notes) > 0) paste(notes, collapse = " ")
  )
}

# Each member's row of the values, or NA.
member_places <- function(members, modules, values) {
  offered <- offered_genes(values, modules)
  rows <- if (is_modules(modules)) {
    rows <- unlist(member_rows(modules$weights), use.names = FALSE)
    plain_rows(gene_labels(modules$weights), rows, offered)
  } else if (is.null(attr(members, "unclear"))) {
    genes <- unique(members$gene)
    plain_rows(genes, match(members$gene, genes), offered)
  } else {
    recorded_rows(members, offered)
  }
  if (is.null(rows) || mean(is.na(rows)) > 0.5) {
    rows <- call_python("modules._module_set.member_columns", list(
      modules = as_module_set(modules),
      offered = as_index(offered, nrow(values))
    ))
    rows <- replace(rows + 1L, rows < 0, NA)
  }
  rows
}

module_marks <- function(members, most_labels = 40, closest = 0.025) {
  runs <- rle(as.character(members$module))
  ends <- cumsum(runs$lengths)
  middles <- ends - runs$lengths / 2 + 0.5
  is_crowded <- length(ends) > most_panels
  if (is_crowded) closest <- closest / 2
  shown <- with_room(middles, runs$lengths, closest * nrow(members))
  genes <- symbols_or_ids(members$gene, members[["symbol"]])
  titles <- module_titles(runs$values, module_labels(members))
  hubs <- paste0(titles, " (", genes[ends - runs$lengths + 1], ")")
  is_few <- nrow(members) <= most_labels
  width <- if (is_crowded) 0.05 else 0.2
  list(
    ggplot2::geom_hline(yintercept = ends + 0.5, linewidth = width),
    ggplot2::geom_vline(xintercept = ends + 0.5, linewidth = width),
    ggplot2::scale_x_continuous(
      breaks = middles[shown],
      labels = (if (is_few) titles else runs$values)[shown],
      guide = ggplot2::guide_axis(angle = 90)
    ),
    ggplot2::scale_y_reverse(
      breaks = if (is_few) seq_len(nrow(members)) else middles[shown],
      labels = if (is_few) genes else hubs[shown]
    ),
    if (is_crowded) ggplot2::theme(axis.text = ggplot2::element_text(size = 6))
  )
}
