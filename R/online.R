#' Sparse PCA for samples that arrive in batches
#'
#' Use these functions when the samples are not all available at once.
#' `OnlineFantopePCA()` creates an empty model. `partial_fit()`, or `update()`,
#' adds a batch of any size and returns the updated model. `current_fit()`
#' computes the components from the samples so far.
#'
#' The genes' means and standard deviations are updated with every batch. Memory
#' use depends on the number of genes, and does not grow with the number of
#' samples. The model is a plain list, so you can save it with `saveRDS()` and
#' continue later.
#'
#' @inheritParams fit
#' @param lambda The sparsity penalty. By default the solver `"auto"` searches
#'   for one as [fit()] does. The other solvers use `sqrt(log(p) / n)` times the
#'   genes' mean variance, for `p` genes and `n` samples so far.
#' @param solver `"auto"` keeps a running covariance matrix and solves the
#'   problem in `current_fit()`. It gives the same certified result as a fit of
#'   all samples so far. `"subgradient"` takes one gradient step per batch.
#'   `"mirror"` solves a regularised problem in `current_fit()`.
#' @param nselected For `"auto"`, the approximate number of genes to select.
#'   Give it instead of `lambda`.
#' @param stochastic For `"subgradient"`, whether each step uses only the
#'   covariance of the current batch, instead of the running covariance.
#' @param step For `"subgradient"`, the initial step size. Batch `t` uses
#'   `step / sqrt(t)`.
#' @param mu For `"subgradient"`, the penalty for violating the constraints, as
#'   in [fit()].
#' @param norm For `"mirror"`, the norm that is used as the regulariser:
#'   `"frobenius"`, or `"r"` for the entry-wise r-norm.
#' @param beta For `"mirror"`, the initial weight of the regulariser. After `t`
#'   batches the weight is `beta / sqrt(t)`.
#' @param tol The convergence tolerance. It limits the gap for `"auto"`, and the
#'   residual for `"mirror"`.
#' @param max_iter The maximum number of iterations in one call of
#'   `current_fit()`.
#' @param max_memory_gb The most memory, in GB, that the gene-by-gene matrices
#'   may use.
#' @param object A model from `OnlineFantopePCA()` or `partial_fit()`.
#' @param batch The samples to add: a SummarizedExperiment, a matrix with genes
#'   in rows, or a vector for one sample. Genes are matched to those of the
#'   first batch by name, if both batches have names.
#' @param assay.type The assay to use. For the first batch, the default is
#'   `logcounts` if there is one, and otherwise the first assay. Later batches
#'   use the same assay as the batch before.
#'
#' @return `OnlineFantopePCA()`, `partial_fit()` and `update()` return a model
#'   of class `gradspca_online`. `current_fit()` returns a result like that of
#'   [fit()], but without scores. It has a certificate only with the solver
#'   `"auto"`.
#'
#' @examplesIf is_ready()
#' # Of 40 genes, the first 8 follow one factor.
#' values <- matrix(rnorm(40 * 100), 40, dimnames = list(paste0("g", 1:40)))
#' values[1:8, ] <- values[1:8, ] + rep(2 * rnorm(100), each = 8)
#'
#' stream <- OnlineFantopePCA(ncomponents = 1, lambda = 0.4)
#' stream <- partial_fit(stream, values[, 1:50])
#' stream <- partial_fit(stream, values[, 51:100])
#' current_fit(stream)
#' @export
OnlineFantopePCA <- function(ncomponents = 5, ..., # nolint: object_name_linter.
                             lambda = NULL, solver = "auto", scale = TRUE,
                             nselected = NULL, stochastic = FALSE, step = NULL,
                             mu = NULL, norm = "frobenius", beta = NULL,
                             check_input = TRUE, tol = 1e-3, max_iter = NULL,
                             max_memory_gb = 4, random_state = 0) {
  options <- call_python(adapter("stream_options"), own_arguments())
  structure(list(options = options, n_samples = 0), class = "gradspca_online")
}

#' @rdname OnlineFantopePCA
#' @export
partial_fit <- function(object, batch, ..., assay.type = NULL) {
  own_arguments()
  require_result(object, "gradspca_online", "OnlineFantopePCA")
  if (is_experiment(batch)) {
    if (is.null(assay.type)) assay.type <- object$assay.type
    assay.type <- object$assay.type <- choose_assay(batch, assay.type)
  }
  if (is.numeric(batch) && is.null(dim(batch))) batch <- as.matrix(batch)
  values <- expression_matrix(batch, assay.type)
  if (object$n_samples == 0) object$genes <- rownames(values)
  arguments <- c(stream_parts(object, nrow(values)), list(x = batch))
  object$state <-
    call_python(adapter("update_stream"), with_data(arguments, values))
  object$n_samples <- object$n_samples + ncol(values)
  object
}

#' @rdname OnlineFantopePCA
#' @importFrom stats update
#' @export
update.gradspca_online <- function(object, batch, ...) {
  partial_fit(object, batch, ...)
}

#' @rdname OnlineFantopePCA
#' @export
current_fit <- function(object) {
  require_result(object, "gradspca_online", "OnlineFantopePCA")
  if (object$n_samples == 0) {
    abort("This stream has seen no data. Call partial_fit() first.")
  }
  fit <- call_python(adapter("read_stream"), stream_parts(object))
  kept <- c("n_samples", "assay.type")
  replace(fit, kept, list(as.integer(object$n_samples), object$assay.type))
}

#' @export
predict.gradspca_online <- function(object, newdata, ...) {
  predict(current_fit(object), newdata, ...)
}

#' @export
print.gradspca_online <- function(x, ...) {
  writeLines(sprintf(
    "Online sparse PCA (\"%s\"): %s of %s so far. See current_fit().",
    x$options$solver, counted(x$n_samples, "sample"),
    counted(length(x$state$means), "gene")
  ))
  invisible(x)
}

stream_parts <- function(object, n_genes = NULL) {
  if (object$n_samples > 0) n_genes <- length(object$state$means)
  list(
    options = object$options, state = object$state,
    genes = as_index(object$genes, n_genes)
  )
}
