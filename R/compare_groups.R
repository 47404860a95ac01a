#' Compare the genes that two groups select
#'
#' Fits each group, and tests whether their genes differ by more than chance.
#' Shuffled labels give "specific" genes too, so every shuffle refits both
#' groups. Each group is first centred and scaled on its own. The statistic
#' counts the genes that only one group selects, weighted by how much more
#' correlated they are there. If the groups were sequenced to different depths,
#' the deeper one's counts are first thinned to match.
#'
#' A robust `correlation` maps each group on its own too. With
#' `missing = "impute"`, the genes are those that both groups have enough values
#' of, and each shuffle imputes again.
#'
#' @inheritParams cross_validate
#' @param groups What to compare: the name of a column in `colData`, or a label
#'   for each sample.
#' @param ... Options of [fit()]. `random_state` also seeds the shuffles.
#'   Unless `tol` is given, the fits behind the statistic, with true and
#'   shuffled labels alike, stop at 0.02.
#' @param lambda The penalty for both groups. Of several, the one with the
#'   largest overlap is used, as in the paper. By default it is searched for on
#'   a shuffled group.
#' @param levels The two groups to compare, in order, if there are more.
#' @param strata Labels are shuffled within these, such as regions or batches.
#' @param blocks Samples with one label, such as a donor's, move together, or if
#'   they are of both groups, swap. By default as for [model_traits()].
#' @param n_permutations The number of shuffles.
#'
#' @return A list of class `gradspca_comparison`. A null range is the central
#'   95% of the shuffles, and a correlation is a mean of absolute values.
#' * `fits` and `modules`, by group, at the penalty `lambda`.
#' * `overlap`: for each penalty, the counts of genes and their `jaccard` index.
#' * `shared` genes, and each group's `specific` ones.
#' * `counts`: their `observed` numbers, with null ranges, and `null`, the
#'   numbers in each shuffle.
#' * `statistic`, the `null_statistics` of the shuffles, and the `p_value`.
#' * `correlations`: each module's correlation in both groups. It tends to be
#'   higher in the group that it was `found_in`, by chance alone.
#' * `set_correlations`: the same for the shared and specific genes, with the
#'   null range of the `difference`.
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
