#' Test modules for enrichment in gene sets
#'
#' `enrich()` tests each module for over-representation of gene sets, such as
#' pathways or cell-type markers. For each module and gene set, a one-sided
#' hypergeometric test asks whether they share more genes than expected by
#' chance. Only genes that are in the background and in at least one set are
#' counted. [plot_enrichment()] draws the result.
#'
#' `read_gene_sets()` reads gene sets from a file. `enrich()` and [annotate()]
#' accept the path of such a file directly, so you need it only to inspect or
#' filter the sets first, or to set `descriptions` or `encoding`.
#'
#' @param genes_or_modules The genes to test. Give the result of
#'   [discover_modules()], any other modules that [module_scores()] takes, or a
#'   single vector of genes. For the result of [fit()], each component's genes
#'   are tested.
#' @param gene_sets The sets to test against. Give the path of a file that
#'   `read_gene_sets()` can read, a named list of gene vectors, or a data frame
#'   of terms and genes in the format of clusterProfiler, msigdbr or decoupleR.
#' @param ... Must be empty.
#' @param background All genes that could have been selected, as a vector, or as
#'   the result of `fit()` or `discover_modules()`. The default is the genes
#'   that were searched, or for WGCNA's colours all genes including the grey
#'   ones. Give it for plain gene lists, which are otherwise compared with all
#'   genes in the sets, with a warning.
#' @param rename A vector that translates the data's gene ids (its names) to
#'   those of the sets (its values), such as Ensembl ids to symbols. It is not
#'   needed after [annotate()].
#' @param min_size,max_size The smallest and largest sets to test, by their
#'   number of genes in the background.
#' @param path The file to read, which may be gzipped. It may be a GMT file with
#'   one set per line, a GMX file with one set per column, or a table of terms
#'   and genes. Enrichr's weights, as in `TP53,1.0`, are dropped.
#' @param descriptions Whether each set's name is followed by a description. By
#'   default one is expected, and a file that seems to have genes in that
#'   position is refused.
#' @param encoding The encoding of the file. Spreadsheet programs often save
#'   `"cp1252"` or `"utf-16"`.
#'
#' @return `enrich()` returns a data frame with one row for each `module` and
#'   `term` (gene set), sorted by p-value within each module.
#' * `overlap` is the number of the module's genes that are in the set, and
#'   `genes` lists them.
#' * `odds_ratio` says how much more common the set's genes are in the module
#'   than in the rest of the background.
#' * `p` is the p-value, and `q` is the false discovery rate
#'   (Benjamini-Hochberg) over the terms of that module.
#' * `module_size`, `term_size` and `background_size` are the numbers of genes
#'   that were counted in the module, the set and the background.
#' * `background` describes which background was used.
#' * `label` is the module's label, if the modules have been annotated.
#'
#' `read_gene_sets()` returns a named list with the genes of each set.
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
