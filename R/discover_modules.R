#' Every module of a data set
#'
#' Finds all the groups of five or more genes that rise and fall together. It
#' takes the tightest group, regresses its score out of every gene, and goes on
#' until no genes are more correlated than in shuffled data. Each group's core
#' is a sparse component with a certificate. The members around it are chosen by
#' regression, which no gap certifies.
#'
#' @inheritParams fit
#' @param x Values on a log scale, such as those of [prepare_counts()]: a
#'   SummarizedExperiment, ExpressionSet, DGEList, EList or Seurat object, or a
#'   dense, sparse or delayed matrix with genes in rows.
#' @param n_modules Keep at most so many. They are the first of those found
#'   without a cap.
#' @param covariates What to remove from every gene first, such as the batch:
#'   names of columns in `colData`, a formula such as `~ batch + age`, the path
#'   of a sample sheet, or a data frame or vector with a row for each sample.
#'   Text, factors and few repeated whole numbers enter as groups, and other
#'   numbers linearly. Sparse data stays sparse. Tests on the result adjust for
#'   them.
#' @param blocks Samples that belong together, such as a donor's, in the same
#'   forms. The result keeps them for the tests; the search does not use them.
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
#' @param random_state Seeds the shuffles. R's own seed is not used.
#'
#' @return A plain list of class `gradspca_modules`. The modules are M1, M2 and
#'   so on, roughly the tightest first, and there may be none.
#' * `genes`: each module's genes by falling weight, as names, or as positions
#'   if rows have no names. A gene may be in several modules, or in none.
#' * `scores`: samples by modules, with variance 1.
#' * `weights`, `kme` and `cores`, each genes by modules: the weight in the
#'   score, which is 0 outside the module; the correlation with the score; and
#'   the unit loadings of the core.
#' * `table`: a row for each module. `size` and `hubs` are its number of genes
#'   and the first few. `strength` is its seed's partial correlation with the
#'   fourth-nearest gene, and `null_strength` what shuffled data made it exceed.
#'   `variance_explained` is the share of all standardised genes' variance that
#'   the score adds to those before it, and `coherence` the share of its own
#'   genes' that it explains. `lambda`, `objective`, `dual_bound` and `gap`
#'   belong to the core's problem. `few_samples` is `TRUE` if at most three
#'   samples hold over half of the score's variance, beyond chance.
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
#' @seealso [plot_modules()], [enrich()], [hub_genes()], [model_traits()],
#'   [preservation()], [compare_modules()], [report()],
#'   [save_modules()] and [runModules()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' modules
#' head(modules$genes$M1)
#' @export
discover_modules <- function(x, n_modules = NULL, ..., covariates = NULL,
                             blocks = NULL, samples = NULL,
                             remove_depth = TRUE, check_input = TRUE,
                             correlation = "pearson", missing = "refuse",
                             assay.type = NULL, subset_row = NULL, tol = 1e-3,
                             max_memory_gb = 4, device = "cpu", progress = NULL,
                             random_state = 0) {
  require_empty_dots(discover_modules, ...)
  given <- list(covariates = covariates, blocks = blocks, samples = samples)
  options <- setdiff(options_of(discover_modules), names(given))
  study <- read_study(x, mget(c("n_modules", options)))
  # The columns of a sample sheet win over those of the container.
  parts <- annotated(study$values, x, given, if (is.null(samples)) x)
  answer <- call_python("_modules:discover", parts$data,
    mask = as.array(study$mask), by_sample = parts$by_sample,
    interactive = interactive(), options = study$options
  )
  new_modules(
    answer, rownames(study$values), colnames(study$values), study$assay.type
  )
}
