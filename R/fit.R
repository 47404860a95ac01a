#' Sparse principal component analysis
#'
#' Finds principal components that each use only a few genes. Use it to
#' summarise the largest sources of variation with short gene lists. To find all
#' co-expression modules, as WGCNA does, use [discover_modules()] instead.
#'
#' The method is Fantope projection and selection. With `S` the correlation or
#' covariance matrix of the genes, it maximises
#' `sum(S * X) - lambda * sum(abs(X))`. The first term is the variance
#' explained, and the second is a lasso penalty that sets most loadings to zero.
#' `X` must be symmetric, with eigenvalues that lie between 0 and 1 and sum to
#' `ncomponents`. The set of such matrices is called the Fantope.
#'
#' The result comes with a certificate: a proven upper bound on the best
#' possible value. The solver stops when the relative gap between its solution
#' and that bound is at most `tol`. A small gap shows that this convex problem
#' was solved. It does not show that a component is the best possible one for
#' its number of genes.
#'
#' @param x Expression on a log scale: a SummarizedExperiment, ExpressionSet,
#'   DGEList, EList or Seurat object, or a dense, sparse or delayed matrix with
#'   genes in rows. A delayed matrix, such as an HDF5 assay, is read in blocks.
#' @param ncomponents The number of components.
#' @param ... Must be empty, so that a misspelt argument is an error.
#' @param lambda The sparsity penalty. Larger values select fewer genes. For
#'   correlations it lies between 0 and 1.
#' @param nselected The approximate number of genes to select, over all
#'   components. Give it instead of `lambda`, and a suitable penalty is searched
#'   for. If you give neither, the target is 50 genes per component, but no more
#'   than half of all genes.
#' @param scale If `TRUE`, genes are scaled to unit variance, so correlations
#'   are analysed. If `FALSE`, covariances are analysed.
#' @param correlation `"pearson"`, or `"spearman"` or `"bicor"` (WGCNA's
#'   biweight midcorrelation), which are robust to outlying samples. It is used
#'   to find the genes' weights. Scores are always weighted sums of the
#'   expression values, not of their ranks. A robust correlation loads all
#'   samples into memory.
#' @param missing `"refuse"` raises an error if any value is `NA` or `NaN`.
#'   `"impute"` fills in missing values by regression, and leaves out genes that
#'   are missing in over half of the samples. Imputation loads all samples into
#'   memory, and any certificate then refers to the imputed data.
#' @param check_input Whether to refuse values that do not look log-transformed,
#'   such as counts or TPM, and a matrix whose row and column names show that it
#'   is transposed.
#' @param assay.type The assay to use, by name or position. The default is
#'   `logcounts` if there is one, and otherwise the first assay.
#' @param subset_row The genes to use, as names, positions or a logical vector.
#'   The other genes stay in the result, with zero loadings.
#' @param solver The algorithm. The default, `"auto"`, means `"ppg"`. The
#'   alternatives `"subgradient"`, `"adam"` and `"admm"` are slower, and
#'   `"adam"` needs the Python package torch.
#' @param mu Replaces the constraints on `X` by a penalty of this size for
#'   violating them, in the units of `S`. By default `"ppg"` enforces the
#'   constraints exactly, while `"subgradient"` and `"adam"` choose a value from
#'   the data.
#' @param step The initial step size, for the solvers that have one. By default
#'   it is chosen from the data.
#' @param nonnegative Whether to forbid negative loadings, by adding the
#'   constraint `X >= 0` for every entry. Only positively correlated genes then
#'   share a component, as in a signed network. It needs the default solver.
#' @param deflate Whether to find the components one at a time instead of
#'   together. The certificate then refers to the sum of those one-component
#'   problems.
#' @param tighten Whether to refit the loadings on their selected genes without
#'   the penalty. The certificate still refers to the problem before this step.
#' @param tol The largest relative gap to accept.
#' @param max_iter The maximum number of iterations at one `lambda`. The default
#'   is 20,000 for `"ppg"` and 2,000 for the other solvers.
#' @param max_seconds An approximate time limit. When it is reached, the best
#'   solution so far is returned, with a bound that is still valid. Reading the
#'   data and the first screen of the gene pairs always run to the end.
#' @param max_memory_gb The most memory, in GB, that the fit may use in addition
#'   to the data.
#' @param device Where to compute: `"cpu"`, or `"cuda"` for a GPU, which needs
#'   the Python package torch.
#' @param progress Whether to show a progress bar. By default one appears for
#'   long runs in an interactive session.
#' @param random_state The seed for the solver's starting vectors. `set.seed()`
#'   has no effect on them.
#'
#' @return A list of class `gradspca_fit`. Print it for a summary. The main
#'   results are:
#' * `rotation`, `x`, `sdev`, `center` and `scale` are as in [stats::prcomp()].
#'   So `rotation` has the genes' loadings, and `x` has the samples' scores.
#' * `selected` names the genes with a non-zero loading, or gives their
#'   positions if the rows have no names. `support` marks the same genes in a
#'   logical vector.
#' * `fitted` marks the genes that were used in the fit. Genes that were left
#'   out by `subset_row`, constant or mostly missing were not.
#' * `explained_variance_ratio` is the fraction of the total variance that each
#'   component explains beyond the components before it.
#' * `lambda` is the penalty that was used.
#'
#' The optimisation is described by:
#' * `objective`, the value that the solution reaches, and `dual_bound`, the
#'   proven upper bound on the optimum.
#' * `gap`, their relative difference, and `converged`, which says whether it is
#'   within `tol`. `certifies` describes the problem that the gap refers to.
#' * `n_iter`, the number of iterations, and `history`, a table of the solver's
#'   progress.
#' * `factor`, the solution in compact form: `tcrossprod(factor)` is `X`.
#'
#' Possible problems are flagged by:
#' * `nearly_tied`, which is `TRUE` if one component is poorly determined,
#'   because a direction that was left out has nearly the same weight.
#' * `piled`, the names of any components that mostly use the same genes as
#'   another one, separated by commas. It is `""` if there are none.
#'   [discover_modules()] gives distinct modules.
#' * `copies`, the names of any components that consist of a few near-identical
#'   genes, such as probes of one gene.
#' * `cautions`, the warnings that the fit gave, one per line.
#'
#' The remaining elements record how the fit was made:
#' * `solver`, `nonnegative`, `deflate`, `tighten`, `tol`, `correlation`,
#'   `missing` and `check_input` are the settings.
#' * `assay.type` is the assay that was used, if any.
#' * `n_imputed` is the number of values that were imputed.
#' * `study` records how the samples were prepared, as JSON text.
#' * `remarks` is text that `print()` uses.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()
#' result <- fit(cells, ncomponents = 3)
#' result
#' head(result$x)
#' @export
fit <- function(x, ncomponents = 5, ..., lambda = NULL, nselected = NULL,
                scale = TRUE, correlation = "pearson", missing = "refuse",
                check_input = TRUE, assay.type = NULL, subset_row = NULL,
                solver = "auto", mu = NULL, step = NULL, nonnegative = FALSE,
                deflate = FALSE, tighten = FALSE, tol = 1e-3, max_iter = NULL,
                max_seconds = NULL, max_memory_gb = 4, device = "cpu",
                progress = NULL, random_state = 0) {
  call_on_data("fit", own_arguments())
}
