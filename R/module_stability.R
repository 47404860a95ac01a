#' Measure the stability of modules in subsamples
#'
#' Measures how reliably each module is found again when some samples are left
#' out. The search is repeated on random subsamples, with its original settings.
#' In each subsample, every module is compared with its best match, which is the
#' module that overlaps it most. The overlap is the Jaccard index: the number of
#' genes in both, divided by the number in either.
#'
#' This shows whether a module depends on a few particular samples. The
#' subsamples overlap, so even a stable module may be specific to your study.
#' Use [preservation()] to test it in other data.
#'
#' @inheritParams preservation
#' @inheritParams stability
#' @inheritParams fit
#' @param x The data in which the modules were found.
#' @param modules The result of [discover_modules()], or that of
#'   [find_modules()], whose sparse PCA is repeated at the same penalty. Any
#'   other modules, such as gene lists, are compared with those that
#'   `discover_modules()` finds with its default settings.
#' @param n_subsamples The number of subsamples. Each takes nearly as long as
#'   the original search. They leave out all samples equally often, so the
#'   default five leave out each sample once. Use 20 or more for a precise
#'   `frequency` of single genes.
#' @param blocks Groups of related samples, such as those of one donor, which
#'   are drawn or left out together. Give the name of a column in `colData`, or
#'   one label per sample. By default donors are detected as in
#'   [model_traits()], and used if there are at least five.
#' @param covariates The values of the covariates that the original search
#'   removed. They are needed only if the modules have no record of them.
#' @param random_state The seed for drawing the subsamples. `set.seed()` has no
#'   effect on them.
#'
#' @return A list of class `gradspca_module_stability`, with two data frames.
#'
#' `table` has one row per `module`.
#' * `size` is the module's number of genes.
#' * `jaccard` is its mean overlap with its best match in each subsample, from 0
#'   to 1.
#' * `recovered` is the fraction of subsamples in which that overlap is at least
#'   0.5.
#' * `label` is its label, if the modules have been annotated.
#'
#' `members` has one row for each `gene` of each `module`.
#' * `frequency` is the fraction of subsamples in which the module's best match
#'   contains this gene.
#' * `symbol` is the gene's symbol, if [annotate()] has added symbols.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' module_stability(cells, discover_modules(cells), n_subsamples = 3)
#' @export
module_stability <- function(x, modules, ..., n_subsamples = 5, share = 0.8,
                             blocks = NULL, covariates = NULL,
                             assay.type = NULL, n_jobs = NULL,
                             max_memory_gb = 4, device = "cpu",
                             progress = NULL, random_state = 0) {
  modules <- checked_modules(modules)
  result <- call_on_modules("module_stability", own_arguments())
  members <- as_members(modules)
  genes <- data.frame(
    gene = members$gene, module = members$module,
    frequency = result$members$frequency
  )
  genes$symbol <- members[["symbol"]]
  structure(class = "gradspca_module_stability", list(
    table = by_module(result$table), members = genes
  ))
}

#' @export
print.gradspca_module_stability <- function(x, ...) {
  print(x$table, digits = 2, row.names = FALSE)
  invisible(x)
}
