#' Every module of a data set
#'
#' Finds all the groups of five or more genes that rise and fall together.
#' Hundreds of seeds climb at once to groups of genes that pick themselves out.
#' A group is kept if noise could not give it, whether or not the samples are
#' independent. Its members are chosen by regression, and its core is a sparse
#' component with a certificate.
#'
#' Several cohorts are each standardised on their own, and searched together for
#' the modules that they share. They may differ in size, platform and genes,
#' which are matched by name. `covariates`, `blocks`, `samples`, `assay.type`
#' and `subset_row` may then be lists that are named by cohort.
#'
#' @inheritParams fit
#' @param x Values on a log scale, such as those of [prepare_counts()]: a
#'   SummarizedExperiment, ExpressionSet, DGEList, EList or Seurat object, or a
#'   dense, sparse or delayed matrix with genes in rows. Or a named list of
#'   such cohorts.
#' @param n_modules Keep at most so many. They are the first of those found
#'   without a cap.
#' @param cohorts What divides one table into cohorts, such as the patients of
#'   cells: the name of a column in `colData`, or a label for each sample.
#' @param min_cohorts In how many cohorts a module must hold. By default in half
#'   of them, and in two. With 1, each cohort's own modules are given too.
#' @param covariates What to remove from every gene first, such as the batch:
#'   names of columns in `colData`, a formula such as `~ batch + age`, the path
#'   of a sample sheet, or a data frame or vector with a row for each sample.
#'   Text, factors and few repeated whole numbers enter as groups, and other
#'   numbers linearly. Sparse data stays sparse. Tests on the result adjust for
#'   them.
#' @param blocks Samples that belong together, such as a donor's, in the same
#'   forms. A block of under ten samples counts as one: it makes no module
#'   alone, and leaves a subsample whole. The result keeps them for the tests.
#'   By default, a column that is headed as donors.
#' @param samples A sample sheet, or its path, whose columns those two may name.
#' @param remove_depth Whether to remove the depth of single cells too, which
#'   otherwise makes a module of most genes. Cells are known by their record, or
#'   by their values.
#' @param subset_row The genes to search, by name, position or logical. The
#'   others keep their rows, and are in no module.
#' @param tol The largest gap to accept for a core.
#' @param max_memory_gb The memory that the genes' correlations may take, or the
#'   samples of a delayed matrix.
#' @param random_state Only recorded, since the search draws nothing at random.
#'
#' @return A plain list of class `gradspca_modules`. The modules are M1, M2 and
#'   so on, the most significant first, and there may be none.
#' * `genes`: each module's genes by falling weight, as names, or as positions
#'   if rows have no names. A gene may be in several modules, or in none.
#' * `scores`: samples by modules, with variance 1.
#' * `weights`, `kme` and `cores`, each genes by modules: the weight in the
#'   score, which is 0 outside the module; the correlation with the score; and
#'   the unit loadings of the core.
#' * `table`: a row for each module. `size` and `hubs` are its number of genes
#'   and the first few. `stability` foretells its mean Jaccard index with its
#'   best match in a search of 80% of the samples. `family` groups modules whose
#'   scores correlate at 0.7 on average, and `mirror` names the one that it
#'   falls with most, below -0.7, or is "". `strength` is the mean correlation
#'   of its leading genes once large programmes are shrunk, and `null_strength`
#'   what so many genes of noise could reach.
#'   `variance_explained` is the share of all standardised genes' variance that
#'   the score adds to those before it, and `coherence` the share of its own
#'   genes' that it explains. `lambda`, `objective`, `dual_bound` and `gap`
#'   belong to the core's problem. `few_samples` is `TRUE` if at most three
#'   samples hold over half of the score's variance, beyond chance.
#' * For several cohorts: their names as `cohorts`, `min_cohorts`, and in the
#'   `table`, the `n_cohorts` that each module holds in. `by_cohort` is modules
#'   by cohorts, with the mean correlation of a module's genes there.
#'   `cohort_table` has a row for each pair, also with the `n_samples`, the
#'   genes `present`, the `share_held` and whether the module `holds`.
#' * `n_modules`, and `stopped`: why there are no more.
#' * `certifies`, `tol` and `converged`: the problem that each gap belongs to,
#'   the gap that was asked for, and whether all are within it.
#' * `fitted`: for each gene, whether it is neither masked, constant nor all
#'   covariates. Otherwise its `kme` is NaN.
#' * `covariates`: the names of those that were removed. Their `terms` and
#'   `effects`, with `center` and `scale`, serve [predict.gradspca_modules()].
#' * `correlation`, `missing`, `n_imputed`, `study`, `copies` and `remarks`, as
#'   for [fit()].
#' * `random_state`, and `cautions`: the warnings, one on each line.
#' * `assay.type`: the assay that was read, if any.
#'
#' @seealso [plot_modules()], [plot_cohorts()], [enrich()], [hub_genes()],
#'   [model_traits()], [preservation()], [compare_modules()], [merge_modules()],
#'   [report()], [save_modules()] and [runModules()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' modules
#' head(modules$genes$M1)
#' @export
discover_modules <- function(x, n_modules = NULL, ..., cohorts = NULL,
                             min_cohorts = NULL, covariates = NULL,
                             blocks = NULL, samples = NULL,
                             remove_depth = TRUE, check_input = TRUE,
                             correlation = "pearson", missing = "refuse",
                             assay.type = NULL, subset_row = NULL, tol = 1e-3,
                             max_memory_gb = 4, device = "cpu", progress = NULL,
                             random_state = 0) {
  call_on_data("discover_modules", own_arguments())
}
