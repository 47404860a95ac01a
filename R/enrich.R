#' Over-representation of gene sets
#'
#' One-sided hypergeometric tests, with Benjamini and Hochberg's correction in
#' each module.
#'
#' @param genes_or_modules Any modules, as for [module_scores()], a fit (for its
#'   components), or one vector of genes.
#' @param gene_sets A file for `read_gene_sets()`, a data frame of terms and
#'   genes as clusterProfiler, msigdbr and decoupleR have it, or a named list of
#'   vectors of genes.
#' @param ... Must be empty.
#' @param background The genes that could have been selected, as a vector, a
#'   fit or modules. By default those that were `fitted`, or all that WGCNA has
#'   labelled. Only genes in a set count.
#' @param rename A vector of the sets' ids, such as symbols, named by the ids of
#'   the data. It is not needed after [annotate()].
#' @param min_size,max_size Test only sets with this many genes in the
#'   background.
#' @param path A GMT file, a GMX file with a set in each column, or a table of
#'   terms and genes; perhaps gzipped. Enrichr's weights, as in `TP53,1.0`, are
#'   dropped.
#' @param descriptions Whether a description follows each set's name. By default
#'   one does, and a file that seems to have genes there is refused.
#' @param encoding Such as `"cp1252"` or `"utf-16"`, for what a spreadsheet has
#'   saved.
#'
#' @return `enrich()` gives a row for each `module` and `term`, by rising `p`
#'   within a module: `overlap`, `odds_ratio`, `p`, `q`, the sizes that were
#'   tested, the overlapping `genes`, and the `background` in words.
#'   `read_gene_sets()` gives a named list.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- find_modules(fit(myoblasts(), ncomponents = 3))
#' sets <- list(
#'   mitosis = c("CDK1", "CCNB1", "CDC20", "TOP2A", "BIRC5"),
#'   muscle = c("MYH3", "TNNT2", "ACTA1", "MYL1", "TNNC1")
#' )
#' terms <- enrich(modules, sets)
#' terms[, c("module", "term", "overlap", "q")]
#' plot_enrichment(terms)
#'
#' path <- tempfile(fileext = ".gmt")
#' writeLines("mitosis\tan example\tCDK1\tCCNB1", path)
#' read_gene_sets(path)
#' @export
enrich <- function(genes_or_modules, gene_sets, ..., background = NULL,
                   rename = NULL, min_size = 1, max_size = NULL) {
  genes_or_modules <- gene_queries(genes_or_modules)
  gene_sets <- as_gene_sets(gene_sets)
  background <- as_background(background)
  rename <- as_text(rename)
  call_python("enrich", own_arguments())
}

#' @rdname enrich
#' @export
read_gene_sets <- function(path, descriptions = NULL, encoding = "utf-8") {
  call_python("read_gene_sets", own_arguments())
}

as_background <- function(genes) {
  if (is_result(genes)) numbered(genes) else as_text(unname(genes))
}

as_gene_sets <- function(sets) {
  is_lists <- is.list(sets) && !is.data.frame(sets)
  if (is_lists) gene_lists(sets, "gene_sets") else sets
}

gene_queries <- function(given) {
  if (is_result(given)) {
    return(numbered(given))
  }
  # A vector of labels is named by gene, and repeats itself.
  is_labels <- !is.null(names(given)) && anyDuplicated(given) > 0
  if (!is.list(given) && !is_labels) given <- list(genes = given)
  as_module_set(as_members(given))
}

gene_lists <- function(lists, argument) {
  if (length(setdiff(names(lists), c("", NA))) < length(lists)) {
    abort("Give each member of ", argument, " its own name.")
  }
  names(lists) <- as.character(names(lists))
  lapply(lists, function(genes) I(as.character(genes[!is.na(genes)])))
}
