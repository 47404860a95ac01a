#' Module scores of new samples
#'
#' The scores are on the scale of the samples that the modules were found in, so
#' that cohorts can be compared. If some of a module's genes are absent, the
#' others are scaled up to stand for them, with a warning. A module with none of
#' its genes has NaN scores. Cells with another `target_sum` are brought to the
#' fitted one, and values that cannot be are refused. After `missing = "impute"`
#' the values may be NA. This needs Python.
#'
#' @inheritParams predict.gradspca_fit
#' @param object The result of [discover_modules()].
#' @param newdata Anything that [fit()] takes, or a vector for one sample. Genes
#'   are matched by name if both sides have names. Without `newdata`, the
#'   modules' own scores are returned.
#' @param covariates The new samples' values of any that were removed. By
#'   default they are the columns of those names in `colData`, or for the same
#'   samples those of the search. Their effects are not fitted again, and
#'   `list()` leaves them in.
#' @param new_cohort Whether to standardise the genes within the new data, and
#'   fit its `covariates` there, which may be any. That removes another
#'   laboratory's or platform's offsets, and the scores have the mean 0. It is
#'   always done for modules of several cohorts, and for a list of several.
#' @param cohorts What divides one table into cohorts, as for
#'   [discover_modules()]. By default, the column that divided the searched one.
#'
#' @return A matrix of samples by modules. Its attribute `coverage` is a data
#'   frame with each module's number of genes `present` and `absent`, and the
#'   former's `share` of the score's variance in the original samples.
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
