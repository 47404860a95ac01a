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
  require_empty_dots(report, ...)
  require_scalars(path = path, title = title, identifiers = identifiers)
  members <- as_members(modules)
  if (!is_modules(modules)) modules <- members
  is_tested <- all(c("module", "trait", "p") %in% names(traits))
  is_enriched <- is.data.frame(pathways) && "p" %in% names(pathways)
  results <- list(
    traits = if (is_tested) traits, pathways = if (is_enriched) pathways
  )
  given <- list(
    groups = groups, traits = if (!is_tested) traits, blocks = blocks
  )
  require_python_extras(c("jinja2", "matplotlib"))
  parts <- report_data(modules, x, assay.type, given)
  call_python("_report:report_from", parts$cohort, parts$sheet, parts$by_sample,
    results = lapply(Filter(Negate(is.null), results), result_for_python),
    several = list(
      preservation = several_results(preservation),
      comparison = several_results(comparison)
    ),
    stability = stability_for_python(stability, members),
    rename = gene_names(rename, x, members),
    pathways = if (!is_enriched) sets_for_python(pathways),
    reference = reference_levels(reference), identifiers = identifiers,
    preparation = preparation_of(x), path = path.expand(path), title = title,
    warnings = as.list(as.character(warnings))
  )
  invisible(path)
}

# Modules with scores of their own need only the sample table of `x`, which may
# list more samples, or in another order.
report_data <- function(modules, x, assay.type, given) {
  if (!is_modules(modules) && !is.null(x)) {
    return(as_cohort(modules, x, assay.type, given))
  }
  cohort <- list(modules = modules_for_python(modules))
  if (!is_modules(modules)) {
    needing <- names(Filter(Negate(is.null), given))
    if (length(needing) > 0) {
      abort(needing[1], " needs scores, so pass what was fitted as x.")
    }
    return(list(cohort = cohort, by_sample = given))
  }
  parts <- annotated(samples_of(modules$scores), NULL, given)
  list(
    cohort = cohort, sheet = sheet_of(x, parts$data),
    by_sample = parts$by_sample
  )
}

result_for_python <- function(table) {
  list(columns = frame_for_python(table), about = attr(table, "about"))
}

several_results <- function(given) {
  if (is.data.frame(given)) given <- stats::setNames(list(given), "")
  labels <- if (is.null(names(given))) seq_along(given) else names(given)
  list(as.list(paste(labels)), lapply(unname(given), result_for_python))
}

stability_for_python <- function(stability, members) {
  if (is.null(stability)) {
    return(NULL)
  }
  require_result(stability, "gradspca_module_stability", "module_stability")
  keys <- function(table) make.unique(paste(table$module, table$gene))
  rows <- match(keys(members), keys(stability$members))
  list(
    table = result_for_python(stability$table),
    frequency = as.array(stability$members$frequency[rows])
  )
}

gene_names <- function(rename, x, members) {
  if (is.null(rename) || nrow(members) == 0) {
    return(NULL)
  }
  if (length(rename) == 1 && is.null(names(rename))) {
    columns <- gene_columns(x)
    if (!rename %in% names(columns)) {
      abort(
        "rename is '", rename, "', but the genes of x have the columns: ",
        toString(names(columns)), ". Name one, or pass the names by gene."
      )
    }
    rename <- stats::setNames(as.character(columns[[rename]]), rownames(x))
  }
  genes <- unique(as.character(c(members$gene, attr(members, "background"))))
  names <- text_list(by_gene_name(rename, genes, "rename"))
  list(gene_list(genes), names[!is.na(genes)])
}

gene_columns <- function(x) {
  if (is_expression_set(x)) {
    Biobase::fData(x)
  } else if (has_parts(x)) {
    parts_of(x)$genes
  } else if (is_experiment(x)) {
    SummarizedExperiment::rowData(x)
  }
}

preparation_of <- function(x) {
  report <- stored_note(x, "prepare_counts")
  report[c("dropped", "library_sizes")] <- NULL
  report[c("covariates", "protect")] <-
    lapply(c("covariates", "protect"), function(name) as.list(report[[name]]))
  as.list(report)
}
