#' A report for a reader who does not code
#'
#' Writes one HTML file that needs no network. It has an overview, each module's
#' genes and scores, a search for genes, whichever results are given, the
#' warnings that came with all of those, and a paragraph of methods. It names no
#' sample, donor or file unless asked to.
#'
#' @param modules Any that [module_scores()] takes.
#' @param path The file to write, such as `"report.html"`.
#' @param ... Must be empty.
#' @param x What the modules were found in. It has the columns that other
#'   arguments name, and gives other modules than those of [discover_modules()]
#'   their scores.
#' @param groups What to show the scores by, by default the first of the
#'   untested `traits` that has groups: a label for each sample, or the
#'   name of a column in `colData`.
#' @param traits The result of [model_traits()] or [associate_traits()]. Or the
#'   traits themselves, in any form that those take.
#' @param reference For the traits themselves, the level of the controls.
#' @param blocks For the traits themselves, the donors, as for [model_traits()].
#' @param pathways The result of [enrich()]. Or its gene sets, in any form that
#'   it takes.
#' @param preservation,comparison The result of [preservation()] and of
#'   [compare_modules()], or for either a named list of several.
#' @param stability The result of [module_stability()].
#' @param rename Names to show beside the genes' ids, such as symbols: a vector
#'   named by id, or the name of a column in `rowData`. Gene sets are matched by
#'   these names.
#' @param assay.type The assay to read scores from, if a table of modules has
#'   lost that.
#' @param title The heading.
#' @param warnings Any further ones to show.
#' @param identifiers Whether to name samples and donors, in the plots and the
#'   warnings, and to offer each sample's scores as a table.
#'
#' @return The `path`, invisibly.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' report(discover_modules(cells), tempfile(fileext = ".html"),
#'   x = cells, groups = "hours", traits = "hours"
#' )
#' @export
report <- function(modules, path, ..., x = NULL, groups = NULL, traits = NULL,
                   reference = NULL, blocks = NULL, pathways = NULL,
                   preservation = NULL, comparison = NULL, stability = NULL,
                   rename = NULL, assay.type = NULL, title = "Gene modules",
                   warnings = NULL, identifiers = FALSE) {
  modules <- checked_modules(modules)
  reference <- reference_levels(reference)
  pathways <- as_gene_sets(pathways)
  stability <- as_stability(stability)
  rename <- as_text(gene_names(rename, x))
  warnings <- I(as.character(warnings))
  arguments <- own_arguments()
  name <- adapter("write_report")
  if (is_modules(modules) || is.null(x)) {
    arguments[c("modules", "assay.type")] <- list(as_module_set(modules), NULL)
    scores <- if (is_modules(modules)) modules$scores else data.frame()
    arguments <- with_samples(arguments, scores)
    if (!is_modules(modules)) arguments$x <- NULL
    call_python(name, arguments)
  } else {
    call_on_modules(name, arguments)
  }
  invisible(path)
}

as_stability <- function(stability) {
  if (!is.null(stability)) {
    require_result(stability, "gradspca_module_stability", "module_stability")
    members <- stability$members
    typed("module_stability",
      table = stability$table,
      members = with_row_names(members, as.character(members$gene))
    )
  }
}

# One word names a column that describes the genes of `x`.
gene_names <- function(rename, x) {
  if (length(rename) != 1 || !is.null(names(rename))) {
    return(rename)
  }
  if (is_plain_list(x)) {
    names <- unlist(lapply(unname(x), function(own) {
      as_text(gene_names(rename, own))
    }))
    return(names[!duplicated(names(names))])
  }
  columns <- parts_of(x)$genes
  if (!rename %in% names(columns)) {
    abort(
      "rename is '", rename, "', but the genes of x have the columns: ",
      toString(names(columns)), ". Name one, or pass the names by gene."
    )
  }
  stats::setNames(columns[[rename]], rownames(x))
}
