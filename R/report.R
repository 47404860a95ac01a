#' Write an HTML report of the modules
#'
#' Writes the modules and the results of any tests to one HTML file, which opens
#' in any browser without an internet connection. It has an overview of the
#' modules with their labels, each module's genes and scores, a search box for
#' genes and labels, the test results, all warnings, and a methods paragraph. It
#' does not name any sample, donor or file unless you set `identifiers`.
#'
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param path The file to write, such as `"report.html"`.
#' @param ... Must be empty.
#' @param x The data in which the modules were found. `groups` and `traits` may
#'   name columns of its sample table. Modules that have no scores of their own,
#'   such as gene lists, are scored in it.
#' @param groups The groups by which to plot the scores. Give the name of a
#'   column in `colData`, or one label per sample. If the report tests the
#'   `traits` itself, the default is the first categorical one.
#' @param traits The result of [model_traits()] or [associate_traits()]. You can
#'   also give traits in any form that `model_traits()` accepts, and the report
#'   then tests them itself.
#' @param reference The level with which the others are compared, such as
#'   `"control"`. Give it only if the report tests the traits itself.
#' @param blocks The donor of each sample, as in [model_traits()]. Give it only
#'   if the report tests the traits itself.
#' @param pathways The result of [enrich()], or gene sets to test, in any form
#'   that `enrich()` accepts.
#' @param preservation The result of [preservation()], or a named list with one
#'   such result per cohort.
#' @param comparison The result of [compare_modules()], or a named list of such
#'   results.
#' @param stability The result of [module_stability()].
#' @param rename Your own gene symbols, as a vector that is named by gene id, or
#'   the name of a column in `rowData`. By default a column with a name such as
#'   `symbol` is used, or else the built-in symbols of [annotate()].
#' @param annotate Whether to label the modules and add gene symbols, if you
#'   have not already done so with `annotate()`.
#' @param assay.type The assay from which to compute the scores. It is needed
#'   only for a table of modules that no longer records its assay.
#' @param title The title of the report.
#' @param warnings Any further warnings to show, in addition to those stored
#'   with the results.
#' @param identifiers Whether to name samples and donors in the plots and
#'   warnings, and to offer the samples' scores as a download.
#'
#' @return `path`, invisibly.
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
                   rename = NULL, annotate = TRUE, assay.type = NULL,
                   title = "Gene modules", warnings = NULL,
                   identifiers = FALSE) {
  modules <- checked_modules(modules)
  reference <- reference_levels(reference)
  pathways <- as_gene_sets(pathways)
  stability <- as_stability(stability)
  is_bare <- is.null(c(modules[["symbols"]], modules[["symbol"]]))
  if (!is.null(rename) || is_bare && isTRUE(annotate)) {
    rename <- as_text(gene_symbols(rename, x))
  }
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

# One word names a column that describes the genes of `x`. NULL stands for the
# column that is headed as symbols, if there is one.
gene_symbols <- function(rename, x) {
  if (length(rename) > 1 || !is.null(names(rename))) {
    return(rename)
  }
  if (is_plain_list(x)) {
    names <- unlist(lapply(unname(x), function(own) {
      as_text(gene_symbols(rename, own))
    }))
    return(names[!duplicated(names(names))])
  }
  columns <- parts_of(x)$genes
  if (is.null(rename)) {
    return(symbol_column(columns, rownames(x)))
  }
  if (!rename %in% names(columns)) {
    abort(
      "rename is '", rename, "', but the genes of x have the columns: ",
      toString(names(columns)), ". Name one, or pass the names by gene."
    )
  }
  stats::setNames(columns[[rename]], rownames(x))
}

symbol_column <- function(columns, genes) {
  columns <- Filter(is_plain_column, as.list(columns))
  found <- if (length(columns) > 0 && !is.null(genes)) {
    call_python("data._genes.symbol_column", list(
      gene_table = list2DF(columns)
    ))
  }
  if (!is.null(found)) stats::setNames(found[[1]], genes)[!duplicated(genes)]
}
