#' Test whether modules are preserved in other data
#'
#' Tests whether each module is also present in another cohort, or on another
#' platform. This plays the role of WGCNA's `modulePreservation()`, but gives a
#' verdict for each module. A module is `preserved` if it meets four criteria in
#' the new data:
#' * Its genes are significantly more correlated than random genes.
#' * Most of its members still correlate with the rest of the module.
#' * It has not split into two separate groups of genes.
#' * Its hubs have not become its weakest members.
#'
#' The test uses the mean correlation over all pairs of the module's genes,
#' after reversing the sign of any gene with a negative weight. Many data sets
#' have one dominant factor, such as RNA quality, and any genes that depend on
#' it are correlated. The random genes are therefore chosen to depend on that
#' factor as much as the module's genes do. Samples are not permuted, so the
#' data may have several samples per donor.
#'
#' Samples in which the modules were found are left out, because testing them
#' would be circular. If fewer than eight other samples remain, there is no
#' p-value. For single cells, the effect of sequencing depth is removed first.
#'
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param x The new data, as expression on a log scale, in any form that [fit()]
#'   accepts. Include all its genes, because the random genes are drawn from
#'   them. Genes are matched by name.
#' @param ... Must be empty.
#' @param covariates Unwanted effects to remove from every gene of `x` first,
#'   given as for [discover_modules()]. The default is the covariates that were
#'   removed when the modules were found. Pass `list()` for none.
#' @param missing `"refuse"` raises an error for missing values, and `"impute"`
#'   fills them in. The default is the setting with which the modules were
#'   found.
#' @param assay.type The assay to use. The default is the one in which the
#'   modules were found.
#' @param n_draws The number of random gene sets to draw for each module. The
#'   smallest possible p-value is `1 / (1 + n_draws)`.
#' @param random_state The seed for drawing the random genes. `set.seed()` has
#'   no effect on them.
#'
#' @return A data frame with one row per `module`. Read `preserved` and `effect`
#'   first.
#' * `preserved` is the verdict. If it is `FALSE`, `reason` names the criterion
#'   that failed.
#' * `present` and `absent` count the module's genes that the new data has and
#'   lacks. Constant genes count as absent. A module needs two genes present to
#'   be tested.
#' * `correlation` is the mean correlation between those genes, and `expected`
#'   is the same for the random genes.
#' * `effect` is `correlation` minus `expected`. It measures how strongly the
#'   module is preserved.
#' * `z` is the effect divided by the standard deviation of the random
#'   sets' correlations.
#' * `p` is the one-sided p-value, and `q` is the false discovery rate
#'   (Benjamini-Hochberg) over the modules. A module fails if `q` is above 0.05.
#' * `share_held` is the fraction of members that correlate with the rest of the
#'   module more strongly than 80% of other genes do, corrected for chance. A
#'   module fails below 0.5.
#' * `cohesion` measures how closely the module's two most different parts are
#'   related. It is near 1 for a single module, and near 0 for two unrelated
#'   ones.
#' * `hub_correlation` is the correlation between the members' original kME (or
#'   weights) and their kME in the new data. It is missing for plain gene lists.
#' * `label` is the module's label, if the modules have been annotated.
#'
#' The attribute `about` stores the settings and warnings for [report()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' is_first <- seq_len(ncol(cells)) %% 2 == 1
#' preservation(discover_modules(cells[, is_first]), cells[, !is_first])
#' @export
preservation <- function(modules, x, ..., covariates = NULL, missing = NULL,
                         assay.type = NULL, n_draws = 999, random_state = 0) {
  by_module(call_on_modules("preservation", own_arguments()))
}
