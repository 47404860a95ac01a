#' Label modules, and add gene symbols
#'
#' Labels each module with the cell type or process that it stands for. With no
#' other argument, this works offline for human and mouse genes, given as
#' symbols or Ensembl ids. It compares each module with a built-in vocabulary of
#' common cell types and programmes. A module gets a label only if the overlap
#' is significant and includes its leading genes, so many modules stay
#' unlabelled. A label is a suggestion: read the genes behind it.
#'
#' The labels and symbols then appear in printing, tables, figures, GMT files,
#' the report and saved files. The modules themselves do not change, and labels
#' set with [relabel_modules()] are kept.
#'
#' ggplot2 also has a function `annotate()`. If ggplot2 was attached after
#' gradspca, call `annotate_modules()`, which is the same function under another
#' name. If it was attached before, calls such as `annotate("text", ...)` are
#' passed on to ggplot2.
#'
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param gene_sets Your own sets to use instead of the built-in ones, for any
#'   species. A set's name becomes the label. Give a GMT file, a data frame of
#'   terms and genes, a named list of genes, or an unnamed list of several of
#'   these. Add `"builtin"` to that list to use the built-in vocabulary for the
#'   modules that none of your sets fits.
#' @param ... The arguments of `annotate_modules()`, where `...` must be empty.
#' @param symbols Your own symbols, such as those of probes or of another
#'   species, as a vector that is named by the data's gene ids, or that has one
#'   for each gene, such as `rowData(x)$symbol`.
#' @param background All genes that were measured. It is needed only for plain
#'   gene lists, or for a table of modules that has been through a file.
#'
#' @return The modules with `symbols`, and with further columns in `table`:
#' * `label`, or `""` for none.
#' * `label_overlap`, the number of the module's genes in that set, and
#'   `label_genes`, the genes themselves.
#' * `label_q`, the p-value of the overlap, adjusted for the number of sets.
#' * `label_source`: `"builtin"`, `"manual"`, or the place of your set in
#'   `gene_sets`.
#' * `runner_up`, the next best label.
#'
#' For other modules than those of `discover_modules()`, a data frame with a row
#' for each gene of each module, its `symbol`, and the same columns. All
#' functions take that data frame as modules.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- annotate_modules(discover_modules(myoblasts()))
#' modules
#' mine <- list(Mitosis = c("CDK1", "CCNB1", "CENPF", "PRC1", "NUSAP1", "PBK"))
#' annotate_modules(modules, list(mine, "builtin"))$table$label
#' @export
annotate <- function(modules, ...) {
  if (missing(modules)) {
    return(ggplot2::annotate(...))
  }
  is_geom <- inherits(modules, "Geom") ||
    is.character(modules) && length(modules) == 1 && is.null(names(modules))
  is_layer <- is_geom || "geom" %in% ...names()
  if (is_layer) ggplot2::annotate(modules, ...) else
    annotate_modules(modules, ...)
}

#' @rdname annotate
#' @export
annotate_modules <- function(modules, gene_sets = NULL, ..., symbols = NULL,
                             background = NULL) {
  given <- checked_modules(modules)
  modules <- if (is_modules(given)) given else as_module_set(given)
  gene_sets <- several_gene_sets(gene_sets)
  symbols <- as_text(symbols)
  background <- as_background(background)
  found <- call_python("annotate", own_arguments())
  if (is_modules(given)) {
    return(replace(found, "assay.type", list(given$assay.type)))
  }
  added <- setdiff(names(found), c("module", "weight", "hub_rank", "kme"))
  given[added] <- found[added]
  about <- attr(found, "about")
  attr(given, "symbols") <- about[["symbols"]]
  if (!has_origin(given)) attr(given, "background") <- about[["background"]]
  given
}

# A named list of genes is one collection, and any other list holds several.
several_gene_sets <- function(sets) {
  is_list <- is.list(sets) && !is.data.frame(sets)
  is_several <- is.character(sets) && length(sets) > 1 ||
    is_list && (is.null(names(sets)) || any(vapply(sets, is.list, NA)))
  if (is_several) lapply(unname(sets), as_gene_sets) else as_gene_sets(sets)
}
