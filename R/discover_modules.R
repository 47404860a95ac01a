#' Find modules of co-expressed genes
#'
#' Finds all the groups of five or more genes that rise and fall together across
#' your samples. You do not need to choose the number of modules or a threshold.
#' A gene may belong to several modules, or to none. Next, [annotate()] names
#' the modules, [model_traits()] tests them against traits, and [report()]
#' writes them up.
#'
#' The search starts from hundreds of small groups of correlated genes, and
#' refines each until it stops changing. It keeps a group only if its genes are
#' more correlated than noise could make them, even when the samples are not
#' independent. Regression then decides which genes are members. The leading
#' genes of each module, its core, form a sparse principal component that is
#' proven to be within `tol` of the optimum.
#'
#' To find the modules that several cohorts share, pass a named list of data
#' sets, or one data set and `cohorts`. Each cohort is standardised on its own,
#' so they may differ in size, platform and genes, which are matched by name.
#' `covariates`, `blocks`, `samples`, `assay.type` and `subset_row` may then be
#' lists with an entry for each cohort.
#'
#' @inheritParams fit
#' @param x Expression on a log scale, such as the result of [prepare_counts()].
#'   It may be a SummarizedExperiment, ExpressionSet, DGEList, EList or Seurat
#'   object, or a dense, sparse or delayed matrix with genes in rows. For
#'   several cohorts, a named list of these.
#' @param n_modules Keep at most this many modules. They are the same as the
#'   first ones of a search without a limit.
#' @param cohorts What divides one data set into cohorts, such as the patient
#'   that each cell came from: the name of a column in `colData`, or a label for
#'   each sample.
#' @param min_cohorts The number of cohorts in which a module must hold. The
#'   default is half of them, and at least two. With 1, you also get the modules
#'   that only one cohort has.
#' @param covariates Unwanted effects to remove from every gene first, such as
#'   the batch. Give names of columns in `colData`, a formula such as
#'   `~ batch + age`, the path of a sample sheet, or a data frame or vector with
#'   a row for each sample. Text, factors and whole numbers with only a few
#'   repeated values are treated as groups, and other numbers as linear effects.
#'   Sparse data stays sparse. Later tests adjust for the same covariates.
#' @param blocks Which samples belong together, such as those of one donor,
#'   given like `covariates`. A block of fewer than ten samples counts as a
#'   single sample, so it cannot make a module on its own, and subsamples take
#'   or leave it whole. Later tests use the same blocks. The default is a column
#'   with a name such as "donor" or "patient", if there is one.
#' @param samples A sample sheet, or its path, with further columns that
#'   `covariates` and `blocks` may name.
#' @param remove_depth Whether to remove the sequencing depth of single cells,
#'   which would otherwise put most genes into one module. Single cells are
#'   recognised from the notes of [prepare_counts()], or from their values.
#' @param subset_row The genes to search, such as the variable features, as
#'   names, positions or a logical vector. The other genes cannot be members of
#'   a module, but they still get a kME.
#' @param tol The largest relative gap to accept between a module's core and the
#'   optimum.
#' @param max_memory_gb The most memory, in GB, to use for the correlations
#'   between genes, or for the samples of a delayed matrix.
#' @param random_state It is recorded but changes nothing, because the search
#'   uses no random numbers.
#'
#' @return A plain list of class `gradspca_modules`. Print it for an overview.
#'   The modules are named M1, M2 and so on, with the most significant first.
#'   There may be none. You will mostly need these parts:
#' * `genes`: each module's genes, with the highest weight first. They are
#'   names, or positions if the rows have no names.
#' * `scores`: samples by modules, like WGCNA's eigengenes, with variance 1.
#' * `kme`: genes by modules, with each gene's correlation with each score. It
#'   is NaN where that is undefined, as for a constant gene.
#' * `weights`: genes by modules, with each gene's weight in the score. It is 0
#'   for genes outside the module.
#' * `table`: a row for each module, with the columns that are described below.
#' * `n_modules`, and `stopped`, which says why no more were found.
#'
#' After a search of several cohorts, there are also:
#' * `cohorts`, their names, and `min_cohorts`.
#' * `by_cohort`: modules by cohorts, with the mean correlation of the module's
#'   genes in that cohort.
#' * `cohort_table`: a row for each module and cohort. It adds `n_samples`, the
#'   number of genes `present`, the `share_held`, and whether the module `holds`
#'   there.
#'
#' The other parts record how the search went:
#' * `fitted`: for each gene, whether it was searched. Genes are not searched if
#'   `subset_row` leaves them out, if they are constant, or if the covariates
#'   explain them fully.
#' * `cores`: genes by modules, with the loadings of each module's core.
#' * `certifies`, `tol` and `converged`: the problem that each gap refers to,
#'   the gap that was asked for, and whether all gaps are within it.
#' * `covariates`: the names of those that were removed. Their `terms` and
#'   `effects`, with `center` and `scale`, are what
#'   [predict.gradspca_modules()] needs to score new samples.
#' * `correlation`, `missing`, `n_imputed`, `study`, `copies` and `remarks`, as
#'   for [fit()].
#' * `cautions`: the warnings that were given, one on each line.
#' * `random_state`, and `assay.type`, the assay that was read.
#'
#' @section The table of modules:
#' * `size` and `hubs`: the number of genes, and the first five.
#' * `stability`: from 0 to 1. It predicts the module's overlap (Jaccard index)
#'   with its best match if the search is repeated on 80% of the samples.
#' * `family`: shared by modules whose scores correlate at 0.7 or more on
#'   average.
#' * `mirror`: the module that is most anticorrelated with it, if below -0.7, or
#'   else `""`.
#' * `strength`: the mean correlation of its leading genes, after the largest
#'   sources of variation are scaled down. `null_strength` is what the same
#'   number of genes could reach in noise.
#' * `variance_explained`: the share of the searched genes' variance that the
#'   score explains beyond the modules before it. `coherence` is the share that
#'   it explains of its own genes.
#' * `few_samples`: `TRUE` if three samples or fewer carry over half of the
#'   score's variance, and that is more than chance would give.
#' * `n_cohorts`: after a search of several cohorts, the number in which the
#'   module holds.
#' * `lambda`, `objective`, `dual_bound` and `gap`: the sparse PCA problem of
#'   the module's core. The gap bounds how far the core is from the optimum.
#'
#' @seealso [plot_modules()], [plot_cohorts()], [enrich()], [hub_genes()],
#'   [preservation()], [compare_modules()], [merge_modules()] and
#'   [save_modules()]. [runModules()] stores the modules in a Seurat object or a
#'   SingleCellExperiment.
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
