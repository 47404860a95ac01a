#' Compute module scores
#'
#' Computes each module's score, its overall expression, in each sample. Use it
#' to score modules in new samples, or to score modules from another source,
#' such as WGCNA or a published gene list. Genes are matched by name. Genes that
#' `x` lacks are left out, with a warning.
#'
#' For the result of [discover_modules()], the scores are the same as from
#' [predict.gradspca_modules()], and are on the scale of the samples in which
#' the modules were found. For any other modules, each gene is standardised in
#' `x`, and the score is the weighted mean of the module's genes. Genes count
#' equally if they have no weights, and missing values are left out.
#'
#' @inheritParams fit
#' @inheritParams predict.gradspca_modules
#' @param modules The modules. Give the result of [discover_modules()] or
#'   [find_modules()], a named list of gene vectors, WGCNA's result, a vector of
#'   module names (such as WGCNA's colours) that is named by gene, or a data
#'   frame with the columns `gene`, `module` and optionally `weight`.
#' @param assay.type The assay to use. The default is the one in which the
#'   modules were found.
#' @param covariates For the result of `discover_modules()`, these
#'   samples' values of the covariates that it removed. By default they are
#'   taken from
#'   `colData`. For other modules, any unwanted effects to remove from every
#'   gene first.
#'
#' @return A samples-by-modules data frame of scores, which you can pass to
#'   [model_traits()] or [plot_module_scores()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()
#' head(module_scores(cells, list(mitosis = c("CDK1", "CCNB1", "TOP2A"))))
#' @export
module_scores <- function(x, modules, assay.type = NULL, covariates = NULL,
                          new_cohort = FALSE, cohorts = NULL) {
  scores <- scores_in(own_arguments())
  values <- without_study(scores)
  if (anyDuplicated(rownames(values))) rownames(values) <- NULL
  frame <- structure(as.data.frame(values),
    coverage = attr(scores, "coverage"), labels = attr(scores, "labels")
  )
  with_study(frame, study_record(scores))
}
