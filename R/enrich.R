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
#'   the data.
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
  require_empty_dots(enrich, ...)
  members <- gene_queries(genes_or_modules)
  if (inherits(background, c("gradspca_fit", "gradspca_modules"))) {
    background <- fitted_genes(background)
  }
  if (!is.null(rename) && nrow(members) > 0) {
    known <- c(members$gene, attr(members, "background"), background)
    genes <- unique(as.character(known))
    rename <- text_list(by_gene_name(rename, genes, "rename"))
    rename <- list(gene_list(genes), rename[!is.na(genes)])
  }
  given <- if (is_modules(genes_or_modules)) genes_or_modules else members
  new_frame(call_python("_analysis:enrichment_from",
    modules_for_python(given), sets_for_python(gene_sets),
    background = gene_list(background), rename = if (is.list(rename)) rename,
    options = single_values(min_size = min_size, max_size = max_size)
  ))
}

#' @rdname enrich
#' @export
read_gene_sets <- function(path, descriptions = NULL, encoding = "utf-8") {
  require_scalars(path = path, descriptions = descriptions, encoding = encoding)
  sets <- call_python("_analysis:read_gene_sets", path.expand(path),
    descriptions = descriptions, encoding = encoding
  )
  lapply(sets, as.character)
}

sets_for_python <- function(sets) {
  if (is.data.frame(sets)) {
    return(list(table = frame_for_python(Filter(is.atomic, sets))))
  }
  if (!is.null(sets)) {
    list(sets = if (is.list(sets)) gene_lists(sets, "gene_sets") else sets)
  }
}

gene_queries <- function(given) {
  if (inherits(given, "gradspca_fit")) {
    loadings <- as.data.frame(given)
    members <- data.frame(gene = loadings$gene, module = loadings$component)
    return(structure(members, background = fitted_genes(given)))
  }
  # A vector of labels is named by gene, and repeats itself.
  is_labels <- !is.null(names(given)) && anyDuplicated(given) > 0
  as_members(if (is.list(given) || is_labels) given else list(genes = given))
}

fitted_genes <- function(result) gene_labels(result$rotation)[result$fitted]

gene_list <- function(genes) {
  if (!is.null(genes)) as.list(enc2utf8(as.character(genes[!is.na(genes)])))
}

gene_lists <- function(lists, argument) {
  if (length(setdiff(names(lists), c("", NA))) < length(lists)) {
    abort("Give each member of ", argument, " its own name.")
  }
  lapply(lists, function(genes) gene_list(as.character(genes)))
}
