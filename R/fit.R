#' Sparse principal components, with a certificate
#'
#' Solves Fantope projection and selection for the correlation or covariance
#' matrix `S` of the genes: maximise `sum(S * X) - lambda * sum(abs(X))` over
#' symmetric `X` whose eigenvalues lie between 0 and 1 and sum to
#' `ncomponents`. It stops when the relative gap between the value at `X` and a
#' bound on the optimum is at most `tol`. The gap certifies this convex problem,
#' not the best component on a given number of genes.
#'
#' @param x A SummarizedExperiment, ExpressionSet, DGEList, EList or Seurat
#'   object, or a dense, sparse or delayed matrix with genes in rows. A delayed
#'   one, such as an HDF5 assay, is read in blocks.
#' @param ncomponents The number of components.
#' @param ... Must be empty, so that a misspelt argument is an error.
#' @param lambda The penalty. Larger values select fewer genes; for correlations
#'   it lies between 0 and 1.
#' @param nselected Instead of `lambda`, the number of genes wanted over all
#'   components. With neither, the aim is 50 a component and at most half of the
#'   genes.
#' @param scale Fit correlations if `TRUE`, and covariances if `FALSE`.
#' @param correlation `"pearson"`, or the robust `"spearman"` or `"bicor"` (the
#'   biweight midcorrelation), which one faulty sample cannot sway. That
#'   chooses the weights. Scores are linear in the genes either way.
#' @param missing `"refuse"` NA and NaN, or `"impute"` them by regression, in
#'   the genes that at least half of the samples have. The gap is then that of
#'   the completed matrix. Both this and a robust `correlation` hold all samples
#'   in memory.
#' @param check_input Whether to refuse values that look like counts or other
#'   amounts without a logarithm, and a matrix whose names show it to be
#'   transposed.
#' @param assay.type The assay's name or position. By default `logcounts` if
#'   there is one, and otherwise the first.
#' @param subset_row The genes to fit, by name, position or logical. The others
#'   keep their rows, with zero loadings.
#' @param solver `"ppg"`, which `"auto"` stands for, or the slower
#'   `"subgradient"`, `"adam"` (which needs torch) or `"admm"`.
#' @param mu A finite penalty for leaving the Fantope, in the units of `S`.
#'   Without it `"ppg"` projects exactly, and `"subgradient"` and `"adam"` take
#'   one from the data.
#' @param step The first step size, for the solvers that have one.
#' @param nonnegative Add the constraint `X >= 0` in every entry, so that no
#'   loading is negative and only genes that rise together share a component. It
#'   needs the default solver.
#' @param deflate Find the components one at a time. The certificate then sums
#'   those problems.
#' @param tighten Refit the loadings on their selected genes without a penalty.
#'   The certificate stays that of the problem before this step.
#' @param tol The largest gap to accept.
#' @param max_iter The most steps at one `lambda`: 20,000 for `"ppg"` and
#'   2,000 for the others.
#' @param max_seconds Return by about then, with the best feasible answer so far
#'   and a true bound. Reading the data and screening it are never cut short.
#' @param max_memory_gb The memory that the whole fit may add to that of the
#'   data.
#' @param device `"cpu"`, or `"cuda"` for a GPU through torch.
#' @param progress Whether to show a bar. By default, long interactive fits show
#'   one.
#' @param random_state Seeds the starting vectors. R's own seed is not used.
#'
#' @return A plain list of class `gradspca_fit`:
#' * `rotation`, `x`, `sdev`, `center` and `scale`, as in [stats::prcomp()].
#' * `selected`: the names of the genes with a non-zero loading, or their
#'   positions if rows have no names. `support` marks them among all genes,
#'   and `fitted` marks the genes that entered the fit.
#' * `explained_variance_ratio`: the share of the variance that each component
#'   adds to the span of those before it.
#' * `lambda`, `objective`, `dual_bound`, `gap`, `tol`, `converged`, `n_iter`
#'   and `history`: the certificate, and the way to it. `certifies` names its
#'   problem; `solver`, `nonnegative`, `deflate` and `tighten` are as given.
#' * `factor`: `tcrossprod(factor)` is the solution `X`.
#' * `nearly_tied`: whether a direction that was left out has nearly the weight
#'   of a component.
#' * `piled`: the components that lie mostly on the same genes as another,
#'   joined by commas, or `""`. [discover_modules()] gives distinct modules.
#' * `copies`: likewise, those whose few genes are nearly copies of one another.
#' * `cautions`: the warnings that the fit gave, one on each line.
#' * `correlation`, `missing` and `check_input`, as given, and the number
#'   `n_imputed`.
#' * `study`: the record of how the samples were prepared, as JSON text.
#' * `remarks`: text for `print()`.
#' * `assay.type`: the assay that was fitted, if any.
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
