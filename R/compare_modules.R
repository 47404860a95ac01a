#' Which modules are tighter in one group?
#'
#' Tests whether each module's genes are more correlated in one group than in
#' another. Nothing is refitted. The modules must come from all groups together
#' or from other samples: those of one group are tighter there by choice, and
#' get no p-value. A difference in the genes' means does not count here;
#' [model_traits()] tests that. Nor does one in the depth of sequencing: the
#' deeper group's counts are then thinned to match.
#'
#' @inheritParams preservation
#' @param x Values on a log scale: anything that [fit()] takes.
#' @param groups What to compare. Like `strata` and `blocks`, the name of a
#'   column in `colData`, or a label for each sample.
#' @param levels The groups to compare, two or more, in order. By default all.
#' @param strata Labels are shuffled within these, such as regions, batches or
#'   the pairs of a design.
#' @param blocks Samples with one label, such as a donor's, move together, or if
#'   they are of several groups, swap. By default as for [model_traits()].
#' @param n_permutations The number of shuffles. `p` is at least 1 / (1 + this).
#' @param random_state Seeds the shuffles. R's own seed is not used.
#'
#' @return A data frame with a row for each `module`: its genes `present` and
#'   `absent`; their mean correlation in the `first` group and in the `second`;
#'   the `effect`, which is the second less the first; the group that it is
#'   `tighter_in`; the two-sided `p`; and Benjamini and Hochberg's `q`. The
#'   attribute `about` has the `levels`, and keeps the settings and warnings for
#'   [report()]. Three or more groups have the columns `in_a`, `in_b` and so on
#'   for the first two, and the test is of any difference among them. The
#'   `effect` is then the tightest less the loosest, named as `looser_in`.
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
