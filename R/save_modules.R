#' Save modules for R, Python and other tools
#'
#' `save_modules()` writes the versioned format of Python's `Modules.save` and
#' `gradspca.load`, whole or not at all. Within R, [saveRDS()] works too.
#' `write_gene_sets()` writes only the genes, as GMT in UTF-8, which
#' [read_gene_sets()] and tools such as GSEA read.
#'
#' @param modules The result of [discover_modules()].
#' @param gene_sets Any modules that [module_scores()] takes, such as a named
#'   list of vectors of genes.
#' @param path The file. A GMT file is gzipped if its name ends in `.gz`.
#' @param symbols Whether to write the genes' symbols, where [annotate()] has
#'   found them, rather than the ids of the data. Labels go in the descriptions.
#'
#' @return `load_modules()` returns the modules, and the others `path`,
#'   invisibly.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ], 3)
#' load_modules(save_modules(modules, tempfile(fileext = ".zip")))
#' lengths(read_gene_sets(write_gene_sets(modules, tempfile(fileext = ".gmt"))))
#' @export
save_modules <- function(modules, path) {
  require_result(modules, "gradspca_modules", "discover_modules")
  call_python("Modules.save", list(self = modules, path = path))
  invisible(path)
}

#' @rdname save_modules
#' @export
load_modules <- function(path) {
  saved <- call_python("load", own_arguments())
  if (!is_modules(saved)) {
    abort(path, " holds a fit, not modules. Use load_fit().")
  }
  saved
}

#' @rdname save_modules
#' @export
write_gene_sets <- function(gene_sets, path, symbols = TRUE) {
  if (is_modules(gene_sets)) {
    call_python("Modules.to_gmt", list(
      self = numbered(gene_sets), path = path, symbols = symbols
    ))
    return(invisible(path))
  }
  labels <- module_labels(gene_sets)
  if (!is.list(gene_sets) || is.object(gene_sets)) {
    members <- as_members(gene_sets)
    genes <- symbols_or_ids(members$gene, if (symbols) members[["symbol"]])
    gene_sets <- split(genes, members$module, drop = TRUE)
  }
  call_python("io._gmt.write_gmt", list(
    path = path, sets = gene_lists(gene_sets, "gene_sets"),
    description = "gene set", labels = as.list(labels[nzchar(labels)])
  ))
  invisible(path)
}
