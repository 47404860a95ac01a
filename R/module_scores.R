#' Modules in samples
#'
#' For the result of [discover_modules()], these are the scores of
#' [predict.gradspca_modules()]. For any other modules, they are the weighted
#' means of their genes, standardised in `x`. Genes that `x` lacks are left out,
#' with a warning, and so are missing values.
#'
#' @inheritParams fit
#' @inheritParams predict.gradspca_modules
#' @param modules The result of [discover_modules()] or [find_modules()], a data
#'   frame with the columns `gene` and `module`, WGCNA's result or its labels
#'   named by gene, or a named list of genes.
#' @param assay.type The assay. By default, the one that was fitted.
#' @param covariates For the result of `discover_modules()`, the samples' values
#'   of those that it removed; by default from `colData`. For other modules,
#'   what to remove from every gene.
#'
#' @return A data frame of samples by modules.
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
  frame <- structure(as.data.frame(values), coverage = attr(scores, "coverage"))
  with_study(frame, study_record(scores))
}
