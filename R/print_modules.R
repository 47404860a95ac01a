#' Print modules, or convert them to a table
#'
#' `print()` gives an overview, with each module's size, stability, family, hub
#' genes and any label. Below the list, it says why no more modules were found,
#' and points out any that need caution. `summary()` gives a table of the
#' modules, and `as.data.frame()` a table of their genes. None of these
#' functions needs Python.
#'
#' @param x,object The result of [discover_modules()].
#' @param n The number of modules to show, or `NULL` for all.
#' @param row.names,optional,... Ignored.
#'
#' @return `print()` returns `x`, invisibly. `summary()` returns the
#'   modules' `table`, whose columns are described in [discover_modules()].
#'
#' `as.data.frame()` returns one row for each `gene` of each `module`.
#' * `weight` is the gene's weight in the module's score.
#' * `hub_rank` is the gene's rank in its module, with 1 for the top hub.
#' * `kme` is the gene's correlation with the score.
#' * `symbol` and `label` are the gene's symbol and the module's label, if
#'   [annotate()] has added them.
#' * `found_with` names the correlation, and is present only if that was not
#'   Pearson's.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' print(modules, n = 3)
#' summary(modules)[, c("size", "coherence", "gap")]
#' head(as.data.frame(modules))
#' @export
print.gradspca_modules <- function(x, n = 30, ...) {
  if (is.null(n) || identical(n, Inf)) n <- max(x$n_modules, 1)
  require_count(n, "n")
  removed <- c(x$covariates, intersect("log depth", x$terms$covariate))
  searched <- paste0(
    counted(sum(x$fitted), "gene"), " in ", counted(nrow(x$scores), "sample"),
    if (length(x[["cohorts"]]) > 0) paste(" of", length(x$cohorts), "cohorts"),
    if (length(removed) > 0) ", after removing ", toString(removed)
  )
  if (x$n_modules == 0) {
    writeLines(wrapped("No modules among ", searched, ": ", x$stopped, "."))
    return(invisible(x))
  }
  n_members <- sum(rowSums(x$weights != 0) > 0)
  writeLines(c(
    paste(
      counted(x$n_modules, "module"), "with", format(n_members, big.mark = ","),
      "of", searched
    ),
    "",
    module_lines(x$table, module_labels(x), n),
    "",
    if (is.null(x[["n_found"]])) {
      wrapped("The list ends because ", x$stopped, ".")
    } else {
      wrapped("These were selected from ", x$n_found, " modules.")
    },
    gaps_note(x),
    few_samples_note(x),
    if (has_remark(x, "copies")) wrapped(x$remarks$copies)
  ))
  invisible(x)
}

wrapped <- function(...) strwrap(paste0(...), min(getOption("width"), 96) + 1)

# Labels take the room of strength and variance.
module_lines <- function(table, labels, n) {
  shown <- utils::head(table, n)
  # Saved modules may lack these.
  shown[setdiff(c("stability", "family"), names(shown))] <- NaN
  left <- function(heading, cells) format(c(heading, paste(cells)))
  right <- function(heading, cells) format(c(heading, cells), justify = "right")
  is_labelled <- any(nzchar(labels))
  columns <- cbind(
    left("    ", paste0(rownames(shown), ifelse(shown$few_samples, "*", ""))),
    if (is_labelled) left("label", labels[rownames(shown)]),
    right("genes", format(shown$size, big.mark = ",")),
    if (!is.null(shown$n_cohorts)) right("cohorts", shown$n_cohorts),
    right("stability", sprintf("%.2f", shown$stability)),
    if (!is_labelled) {
      strengths <- sprintf("%.2f (%.2f)", shown$strength, shown$null_strength)
      shares <- sprintf("%.2f%%", 100 * shown$variance_explained)
      cbind(right("strength (null)", strengths), right("variance", shares))
    },
    left("family", shown$family),
    c("hubs", shown$hubs)
  )
  c(
    apply(columns, 1, paste, collapse = "  "),
    if (n < nrow(table)) {
      sprintf("... and %d more, in the table", nrow(table) - n)
    }
  )
}

gaps_note <- function(x) {
  wrapped(
    sprintf("The largest gap is %.1g (%s). ", max(x$table$gap), verdict(x)),
    "A gap certifies a module's core, not its list of genes",
    x[["remarks"]]$matrix, "."
  )
}

few_samples_note <- function(x) {
  flagged <- abs(x$scores[, x$table$few_samples, drop = FALSE])
  if (ncol(flagged) > 0) {
    samples <- gene_labels(flagged)[apply(flagged, 2, which.max)]
    wrapped(
      "* Driven by one to three samples, mainly the one named: ",
      toString(paste0(colnames(flagged), " (", samples, ")")), "."
    )
  }
}

#' @rdname print.gradspca_modules
#' @export
summary.gradspca_modules <- function(object, ...) object$table

#' @rdname print.gradspca_modules
#' @export
as.data.frame.gradspca_modules <- function(x, row.names = NULL,
                                           optional = FALSE, ...) {
  rows <- member_rows(x$weights)
  cells <- cbind(
    as.integer(unlist(rows)), rep(seq_along(rows), lengths(rows))
  )
  labels <- gene_labels(x$weights)
  members <- data.frame(
    gene = labels[cells[, 1]],
    module = factor(names(rows)[cells[, 2]], names(rows)),
    weight = x$weights[cells], hub_rank = sequence(unname(lengths(rows))),
    kme = x$kme[cells]
  )
  members$symbol <- unname(x[["symbols"]][cells[, 1]])
  members$label <- x$table[["label"]][cells[, 2]]
  with_origin(members, cells[, 1], labels, x)
}
