#' How often a sparse PCA selects each gene
#'
#' Repeats [fit()] on random subsamples, and counts how often each gene is
#' selected. Genes that are selected nearly every time do not depend on a few
#' particular samples. For the stability of whole modules, use
#' [module_stability()].
#'
#' The subsamples are drawn without replacement. All are fitted at the same
#' penalty: `lambda` if you give it, and otherwise the one that [fit()] chooses
#' on all samples.
#'
#' @inheritParams cross_validate
#' @param ... Any other arguments of [fit()]. `random_state` also seeds the
#'   subsamples.
#' @param n_subsamples The number of subsamples to analyse.
#' @param share The fraction of the samples, or of the blocks, in each
#'   subsample.
#'
#' @return A data frame with one row per `gene`. `frequency` is the fraction of
#'   subsamples in which the gene was selected. The penalty is in the attribute
#'   `lambda`.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' selection <- stability(myoblasts(), 1, lambda = 0.6, n_subsamples = 5)
#' head(selection[order(-selection$frequency), ])
#' @export
stability <- function(x, ncomponents = 5, ..., n_subsamples = 50, share = 0.8,
                      blocks = NULL, n_jobs = NULL) {
  found <- call_on_data("stability", own_arguments(fit_options()))
  structure(names_as_column(found, "gene"), lambda = attr(found, "about")$lam)
}
