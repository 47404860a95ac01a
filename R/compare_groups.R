#' Test whether a sparse PCA selects different genes in two groups
#'
#' Looks for co-expression that only one of two groups has, such as cases or
#' controls. If you already have modules, use [compare_modules()] to compare
#' their co-expression, or [model_traits()] to compare their levels.
#'
#' Each group is fitted separately with [fit()]. Some genes are selected in only
#' one group by chance, so the group labels are permuted and both groups are
#' refitted for every permutation. The test statistic is the number of
#' group-specific genes, weighted by how much more correlated they are in the
#' group that selects them.
#'
#' Each group is first centred and scaled separately, so that differential
#' expression is not mistaken for a difference in correlation. If the groups
#' were sequenced to different depths, the deeper group's counts are downsampled
#' to match. A robust `correlation` is also computed within each group. With
#' `missing = "impute"`, only genes with enough observed values in both groups
#' are used, and the imputation is repeated for every permutation.
#'
#' @inheritParams cross_validate
#' @param groups The group of each sample. Give the name of a column in
#'   `colData`, or one label per sample. `strata` and `blocks` are given in the
#'   same way.
#' @param ... Any other arguments of [fit()]. `random_state` also seeds the
#'   permutations. Unless you give `tol`, the fits for the test statistic use a
#'   tolerance of 0.02, with the true and the permuted labels alike.
#' @param lambda The sparsity penalty for both groups. By default it is chosen
#'   on one group of a permutation, so that the true labels do not influence it.
#'   If you give several, the one at which the groups' genes overlap most is
#'   used, as by Qiu, Lei and Roeder. That makes the test conservative.
#' @param levels The two groups to compare, in order. It is needed if there are
#'   more than two.
#' @param strata A factor such as brain region or batch. Labels are permuted
#'   only within its levels.
#' @param blocks Groups of related samples, such as those of one donor, which
#'   are permuted as a unit. A donor with samples in both groups has its labels
#'   swapped. By default donors are detected as in [model_traits()].
#' @param n_permutations The number of permutations. The smallest possible
#'   p-value is `1 / (1 + n_permutations)`.
#'
#' @return A list of class `gradspca_comparison`, which [plot_permutation()]
#'   draws.
#' * `p_value` is the permutation p-value of the `statistic`, and
#'   `null_statistics` is the statistic in each permutation.
#' * `shared` lists the genes that both groups select. `specific` lists, for
#'   each group, the genes that only that group selects.
#' * `counts` gives the `observed` numbers of shared and specific genes. Its
#'   columns `null_low`, `null_median` and `null_high` are the 2.5%, 50% and
#'   97.5% quantiles over the permutations, so they show what to expect by
#'   chance. `null` has the numbers in each permutation.
#' * `fits` and `modules` are each group's results from [fit()] and
#'   [find_modules()], at the penalty `lambda`.
#' * `overlap` has one row per penalty, with the numbers of shared and specific
#'   genes and the `jaccard` index of the two gene lists.
#' * `correlations` gives the mean absolute correlation of each module's genes
#'   in each group. Even by chance, it tends to be higher in the group that the
#'   module was `found_in`.
#' * `set_correlations` gives the same correlations for the shared and the
#'   specific genes. `difference` is the second group's minus the first group's,
#'   and the null columns show how large a difference gene selection alone
#'   produces.
#'
#' @examplesIf is_ready()
#' # Of 40 genes, the first 8 follow one factor, but only in the controls.
#' # The next 6 follow another in both groups.
#' values <- matrix(rnorm(40 * 100), 40, dimnames = list(paste0("g", 1:40)))
#' values[1:8, 1:50] <- values[1:8, 1:50] + rep(2 * rnorm(50), each = 8)
#' values[9:14, ] <- values[9:14, ] + rep(2 * rnorm(100), each = 6)
#' groups <- rep(c("control", "case"), each = 50)
#'
#' comparison <- compare_groups(values, groups, 1,
#'   lambda = 0.5, n_permutations = 19
#' )
#' comparison
#' plot_permutation(comparison)
#' @export
compare_groups <- function(x, groups, ncomponents = 5, ..., lambda = NULL,
                           levels = NULL, strata = NULL, blocks = NULL,
                           n_permutations = 99, n_jobs = NULL) {
  lambda <- as_vector(lambda)
  levels <- as_text(levels)
  result <- call_on_data("compare_groups", own_arguments(fit_options()))
  if (is.null(colnames(x))) {
    for (group in 1:2) rownames(result$fits[[group]]$x) <- NULL
  }
  fits <- result$fits
  genes <- gene_labels(fits[[1]]$rotation)
  both <- fits[[1]]$support & fits[[2]]$support
  result$modules <- lapply(fits, find_modules)
  structure(class = "gradspca_comparison", c(result, list(
    lambda = fits[[1]]$lambda, shared = genes[both],
    specific = lapply(fits, function(fit) genes[fit$support & !both])
  )))
}

#' @export
print.gradspca_comparison <- function(x, ...) {
  verdict <- sprintf(
    "p = %.3g for weighted specific genes, from %d shuffles",
    x$p_value, nrow(x$null)
  )
  if (nrow(x$null) == 0) verdict <- "not tested, so these counts may be chance"
  writeLines(sprintf(
    "%s at lambda = %.4g: %s",
    paste(names(x$fits), collapse = " against "), x$lambda, verdict
  ))
  print(round(x$counts))
  invisible(x)
}
