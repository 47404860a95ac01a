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
  require_scalars(n_modules = n_modules)
  variances <- fit$sdev^2
  if (length(variances) == 0) variances <- fit$explained_variance_ratio
  covariance <- if (length(fit$x) > 0) {
    unname(stats::cov(fit$x, use = "pairwise"))
  }
  found <- new_frame(call_python(
    "_analysis:modules_from", fit$rotation, as.array(variances), n_modules,
    covariance
  ))
  rows <- found$row + 1
  modules <- data.frame(
    gene = gene_labels(fit$rotation)[rows],
    module = factor(found$module, unique(found$module)),
    weight = found$weight, hub_rank = as.integer(found$hub_rank)
  )
  with_origin(modules, rows, gene_labels(fit$rotation), fit, n_modules)
}

#' @rdname find_modules
#' @export
hub_genes <- function(modules, n = 5, x = NULL) {
  modules <- as_members(modules)
  require_count(n, "n")
  if (!is_ours(modules)) {
    hubs <- call_python("_cohorts:hubs", n = n, if (is.null(x)) {
      list(modules = modules_for_python(modules))
    } else {
      as_cohort(modules, x, NULL)$cohort
    })
    return(new_frame(hubs))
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
