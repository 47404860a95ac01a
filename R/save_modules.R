#' Save, load and export modules
#'
#' `save_modules()` writes the whole result to a file that both R and Python can
#' open, and `load_modules()` reads it back. It has the same versioned format as
#' Python's `Modules.save` and `gradspca.load`. If writing fails, no partial
#' file is left behind. If you only work in R, [saveRDS()] works too.
#'
#' `write_gene_sets()` exports only the gene lists, as a GMT file in UTF-8, for
#' [read_gene_sets()] and tools such as GSEA. Each module's label is written as
#' the description of its set.
#'
#' @param modules The result of [discover_modules()].
#' @param gene_sets The modules to export: the result of `discover_modules()`, a
#'   named list of gene vectors, or any other modules that [module_scores()]
#'   takes.
#' @param path The file to write or read. A GMT file is gzipped if its name ends
#'   in `.gz`.
#' @param symbols Whether to write the genes' symbols, where [annotate()] has
#'   found them, instead of the ids of the data.
#'
#' @return `load_modules()` returns the modules. The other two functions return
#'   `path`, invisibly.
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
