#' Compare the co-expression of modules between groups
#'
#' Tests whether each module's genes are more tightly correlated in one group
#' than in another. This is a permutation test of differential co-expression. To
#' ask whether a module is expressed at a higher or lower level in one group,
#' use [model_traits()] instead.
#'
#' A module is measured by the mean correlation over all pairs of its genes,
#' after reversing the sign of any gene with a negative weight. The modules are
#' not refitted. Differences in mean expression between the groups are removed
#' first. If the groups were sequenced to different depths, the deeper groups'
#' counts are downsampled to match.
#'
#' Find the modules in all groups together, or in separate samples. Modules that
#' were found mostly in one group were selected for being correlated there, so
#' they get no p-value.
#'
#' @inheritParams preservation
#' @param x Expression on a log scale, in any form that [fit()] accepts.
#' @param groups The group of each sample. Give the name of a column in
#'   `colData`, or one label per sample. `strata` and `blocks` are given in the
#'   same way.
#' @param levels The groups to compare, two or more, in order. The default is
#'   all groups, in the order of the factor's levels, or else sorted.
#' @param strata A factor such as brain region, batch or matched pair. Group
#'   labels are permuted only within its levels.
#' @param blocks Groups of related samples, such as those of one donor, which
#'   are permuted as a unit. A donor with samples in several groups has its
#'   labels swapped. By default donors are detected as in [model_traits()].
#' @param n_permutations The number of permutations. The smallest possible
#'   p-value is `1 / (1 + n_permutations)`.
#' @param random_state The seed for the permutations and for any downsampling.
#'   `set.seed()` has no effect on them.
#'
#' @return A data frame with one row per `module`.
#' * `present` and `absent` count the module's genes that the data has and
#'   lacks.
#' * `first` and `second` are the mean correlations between those genes in the
#'   two groups.
#' * `effect` is `second` minus `first`.
#' * `tighter_in` is the group with the highest mean correlation.
#' * `p` is the two-sided p-value, and `q` is the false discovery rate
#'   (Benjamini-Hochberg) over the modules.
#' * `label` is the module's label, if the modules have been annotated.
#'
#' With three or more groups, the test is for any difference between them. In
#' place of `first` and `second`, each group has a column that is named after
#' it, such as `in_control`. `effect` is then the highest mean correlation minus
#' the lowest, and `looser_in` is the group with the lowest.
#'
#' The attribute `about` names the groups in order, as `levels`. It also stores
#' the settings and warnings for [report()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' compare_modules(cells, discover_modules(cells), "hours", levels = c(0, 72))
#' @export
compare_modules <- function(x, modules, groups, ..., levels = NULL,
                            strata = NULL, blocks = NULL, covariates = NULL,
                            missing = NULL, assay.type = NULL,
                            n_permutations = 999, random_state = 0) {
  levels <- as_text(levels)
  by_module(call_on_modules("compare_modules", own_arguments()))
}
