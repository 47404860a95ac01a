#' Module scores of new samples
#'
#' Computes the module scores of new samples. They are on the same scale as the
#' original scores, so you can compare the two directly. This needs Python.
#'
#' If some of a module's genes are absent, you get a warning, and the score is
#' computed from the others and scaled up to compensate. A module with none of
#' its genes present has `NaN` scores. If the modules were found with
#' `missing = "impute"`, the new data may contain `NA`.
#'
#' Single cells that were normalised to a different `target_sum` are converted
#' to the original one. Values that cannot be converted to the original scale
#' are refused.
#'
#' @inheritParams predict.gradspca_fit
#' @param object The result of [discover_modules()].
#' @param newdata The new samples, in any form that [fit()] accepts, or a vector
#'   for one sample. Genes are matched by name if both data sets have gene
#'   names. Without `newdata`, the scores of the original samples are returned.
#' @param covariates The new samples' values of the covariates that the search
#'   removed. By default they are taken from the columns with the same names in
#'   `colData`, or from the search itself if these are the same samples. The
#'   effects that the search estimated are subtracted. Pass `list()` to leave
#'   them in.
#' @param new_cohort Whether to standardise the genes and estimate the
#'   covariates' effects within the new data. Use it for data from another
#'   laboratory or platform, to remove systematic differences from the original
#'   study. The scores then have mean 0, and you may name any `covariates`. This
#'   is always done if the modules or the new data come from several cohorts.
#' @param cohorts Each new sample's cohort, as the name of a column in `colData`
#'   or one label per sample. The default is the column that defined the cohorts
#'   of the search.
#'
#' @return A samples-by-modules matrix of scores. Its attribute `coverage` is a
#'   data frame with one row per module.
#' * `present` and `absent` count the module's genes that the new data has and
#'   lacks.
#' * `share` is the fraction of the score's variance, in the original samples,
#'   that comes from the genes that are present.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' modules <- discover_modules(cells[, 1:200], 3)
#' predict(modules, cells[, 201:203])
#' @export
predict.gradspca_modules <- function(object, newdata, ..., covariates = NULL,
                                     assay.type = NULL, new_cohort = FALSE,
                                     cohorts = NULL) {
  if (missing(newdata)) newdata <- NULL
  arguments <- own_arguments()
  if (is.null(newdata)) {
    if (!is.null(covariates)) abort("covariates needs newdata. Pass both.")
    if (!is.null(cohorts)) abort("cohorts needs newdata. Pass both.")
    return(object$scores)
  }
  scores_in(c(list(modules = object, x = newdata), arguments[-(1:2)]))
}

scores_in <- function(arguments) {
  scores <- score_matrix(call_on_modules("module_scores", arguments))
  if (is_modules(arguments$modules)) {
    names(arguments)[names(arguments) == "modules"] <- "self"
    arguments[c("covariates", "new_cohort", "cohorts")] <- NULL
    attr(scores, "coverage") <-
      call_on_modules("Modules.coverage", arguments, as = "self")
  }
  scores
}
