#' Group the selected genes into modules
#'
#' Several components that describe one module give one. For all the modules of
#' a data set, use [discover_modules()].
#'
#' @param fit The result of [fit()].
#' @param n_modules With a number, the paper's clustering: complete linkage on
#'   `max(P) - P`, where `P` projects on the loadings. By default the number
#'   comes from the data, and is at most that of the components.
#' @param modules Any that [module_scores()] takes.
#' @param x Gene lists and labels have no weights. With these values, their
#'   genes are ranked by `kme`, their correlation with the module's score.
#' @param n The number of genes from each module.
#' @param labels Outside labels, such as WGCNA's, as a vector named by gene, or
#'   any other modules. Genes that it lacks count as "unlabelled".
#'
#' @return `find_modules()` gives a data frame with a row for each selected
#'   `gene`, in module order. `module` is M1, M2, ... by falling size, `weight`
#'   is the gene's signed loading on its module, and `hub_rank` is 1 for the
#'   largest in size. `hub_genes()` gives the first rows of each module, and
#'   `cross_tabulate()` a table of genes by module and label, in which a gene
#'   counts for each module that it is in.
#'
#'   The data frame remembers the assay, the genes and `missing` of the fit.
#'   After [merge()], [subset()] or a file it no longer does: the functions that
#'   need them ask for `assay.type` or `background`. A robust
#'   `correlation` is named in a further column, `found_with`, which lasts.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- find_modules(fit(myoblasts(), ncomponents = 3))
#' hub_genes(modules, 2)
#' cross_tabulate(modules, c(CDK1 = "cell cycle", MYH3 = "muscle"))
#' @export
find_modules <- function(fit, n_modules = NULL) {
  if (is_modules(fit)) {
    abort(
      "find_modules() groups the genes of a fit, and these are modules ",
      "already. Use them as they are, or as.data.frame() for a table."
    )
  }
  require_result(fit, "gradspca_fit", "fit")
  # Names may repeat, so the genes go by their positions.
  bare <- numbered(replace(fit, "rotation", list(unname(fit$rotation))))
  found <- call_python("find_modules", list(fit = bare, n_modules = n_modules))
  rows <- as.integer(rownames(found))
  modules <- list2DF(c(
    list(gene = gene_labels(fit$rotation)[rows]),
    found[c("module", "weight", "hub_rank")]
  ))
  with_origin(modules, rows, gene_labels(fit$rotation), fit, n_modules)
}

#' @rdname find_modules
#' @export
hub_genes <- function(modules, n = 5, x = NULL) {
  modules <- as_members(modules)
  require_count(n, "n")
  if (!is_ours(modules)) {
    hubs <- if (is.null(x)) {
      call_python("hub_genes", list(modules = as_module_set(modules), n = n))
    } else {
      call_on_modules("hub_genes", own_arguments())
    }
    return(names_as_column(hubs, "gene"))
  }
  `rownames<-`(modules[modules$hub_rank <= n, ], NULL)
}

#' @rdname find_modules
#' @export
cross_tabulate <- function(modules, labels) {
  modules <- as_members(modules)
  if (is.list(labels) && any(lengths(labels) > 1)) {
    other <- as_members(labels)
    pairs <- merge(modules[c("gene", "module")],
      data.frame(gene = other$gene, label = as.character(other$module)),
      all.x = TRUE
    )
    pairs$label[is.na(pairs$label)] <- "unlabelled"
    return(table(pairs[c("module", "label")]))
  }
  rows <- recorded_rows(modules, names(labels))
  label <- as.character(labels[rows])
  if (is.null(rows) && nrow(modules) > 0) {
    label <- by_gene_name(labels, modules$gene, "labels")
  }
  label[is.na(label)] <- "unlabelled"
  table(module = modules$module, label = label)
}
