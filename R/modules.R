#' Group the genes of a sparse PCA into modules
#'
#' Groups the genes that [fit()] selected into modules. Several components can
#' describe the same group of genes, and such components give one module. To
#' find modules directly from expression data, use [discover_modules()] instead.
#'
#' @param fit The result of [fit()].
#' @param n_modules The number of modules. By default it is chosen from the
#'   data, and is at most the number of components. If you give a number, genes
#'   are clustered as by Qiu, Lei and Roeder: by complete linkage on the
#'   distance `max(P) - P`, where `P` is the projection matrix of the loadings.
#'
#' @return A data frame with one row per selected `gene`, sorted by module.
#' * `module` is the gene's module. M1 is the largest, M2 the next, and so on.
#' * `weight` is the gene's signed loading on its module.
#' * `hub_rank` is the gene's rank in its module, with 1 for the largest
#'   absolute weight.
#' * `found_with` names the correlation, and is present only if that was not
#'   Pearson's.
#'
#' The data frame also remembers the fit's assay, its genes and its `missing`
#' setting. It loses them if you use [merge()] or [subset()], or write it to a
#' file. Functions that need this information then ask you for `assay.type` or
#' `background`.
#'
#' @seealso [hub_genes()] and [cross_tabulate()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- find_modules(fit(myoblasts(), ncomponents = 3))
#' head(modules)
#' table(modules$module)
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

#' List the hub genes of each module
#'
#' Lists the members with the largest weights in each module's score. A hub is a
#' good marker of its module. It is not necessarily a regulator.
#'
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param n The number of genes to list for each module.
#' @param x Expression on a log scale. It is used only for modules without
#'   weights, such as gene lists or WGCNA's colours. Their genes are then ranked
#'   by kME, the correlation with the module's score in this data. Without `x`,
#'   you get the first genes of each such module, and a warning.
#'
#' @return A data frame with one row for each hub `gene` of each `module`.
#' * `weight` is the gene's weight in the score.
#' * `hub_rank` is the gene's rank in its module, with 1 for the top hub.
#' * `kme` is the gene's correlation with the score. It is present for the
#'   result of `discover_modules()`, and for genes that were ranked in `x`.
#' * `symbol` and `label` are the gene's symbol and the module's label, if
#'   [annotate()] has added them.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' hub_genes(modules, 2)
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

#' Count the genes that two sets of modules share
#'
#' Counts the genes that each module shares with each module of another set,
#' such as WGCNA's.
#'
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param labels The classification to compare them with. Give a vector of
#'   labels that is named by gene, such as WGCNA's colours, or a second set of
#'   modules.
#'
#' @return A table of gene counts, with one row per module and one column per
#'   label. Members that have no label are counted in the column `unlabelled`. A
#'   gene that is in several modules is counted in each.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts(), 2)
#' cross_tabulate(modules, c(CDK1 = "blue", TOP2A = "blue", TNNT2 = "brown"))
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
