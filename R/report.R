#' A report for a reader who does not code
#'
#' Writes one HTML file that needs no network. It has an overview of the modules
#' with their labels, each module's genes and scores, a search for genes and
#' labels, the results of any tests, all warnings, and a paragraph of methods.
#' It does not name any sample, donor or file unless you set `identifiers`.
#'
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param path The file to write, such as `"report.html"`.
#' @param ... Must be empty.
#' @param x The data that the modules were found in. Its sample table has the
#'   columns that `groups` and `traits` name. Gene lists are scored in it.
#' @param groups The groups to plot the scores by: a label for each sample, or
#'   the name of a column in `colData`. By default, the first categorical one of
#'   the `traits` that the report tests.
#' @param traits Traits to test, in any form that [model_traits()] takes, or the
#'   result of `model_traits()` or [associate_traits()].
#' @param reference The level of the controls, if the report is to test the
#'   traits.
#' @param blocks The donors, as for [model_traits()], if the report is to test
#'   the traits.
#' @param pathways Gene sets to test, in any form that [enrich()] takes, or the
#'   result of `enrich()`.
#' @param preservation,comparison The result of [preservation()] and of
#'   [compare_modules()], or for either a named list of several.
#' @param stability The result of [module_stability()].
#' @param rename Your own gene symbols: a vector named by id, or the name of a
#'   column in `rowData`. By default, a column that is headed as symbols, or
#'   else the built-in symbols of [annotate()].
#' @param annotate Whether to label the modules and add symbols, unless
#'   `annotate()` has done so.
#' @param assay.type The assay to read scores from, if a table of modules has
#'   lost that.
#' @param title The heading.
#' @param warnings Any further warnings to show.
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
