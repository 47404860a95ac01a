#' How often each gene is selected
#'
#' Refits subsamples, drawn without replacement, at one penalty: `lambda`, or
#' the one that [fit()] finds on all samples.
#'
#' @inheritParams cross_validate
#' @param ... Options of [fit()]. `random_state` also seeds the subsamples.
#' @param n_subsamples The number of fits.
#' @param share The share of the samples, or of the blocks, in each.
#'
#' @return A data frame of every `gene` and its selection `frequency`, with the
#'   penalty in the attribute `lambda`.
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
