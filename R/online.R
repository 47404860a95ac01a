#' Sparse PCA on a stream of samples
#'
#' `OnlineFantopePCA()` starts a stream. `partial_fit()`, or `update()`, returns
#' it with one more batch, of any size. `current_fit()` gives the components so
#' far. Centring and scaling follow the stream, and memory does not grow with
#' it. The object is a plain list, so `saveRDS()` makes a checkpoint.
#'
#' @inheritParams fit
#' @param lambda The penalty. By default `"auto"` searches as [fit()] does, and
#'   the others take `sqrt(log(p) / n)` times the mean variance.
#' @param solver `"auto"` keeps running moments and solves in `current_fit()`,
#'   so it gives the certified batch fit of all samples so far. `"subgradient"`
#'   takes one step for each batch. `"mirror"` solves a regularised problem in
#'   `current_fit()`.
#' @param nselected For `"auto"`, the number of genes wanted instead of
#'   `lambda`.
#' @param stochastic For `"subgradient"`, step by each batch's own covariance,
#'   not the running one.
#' @param step,mu For `"subgradient"`, batch `t` has the step size
#'   `step / sqrt(t)`, and `mu` is the penalty for leaving the Fantope.
#' @param norm,beta For `"mirror"`, the regulariser (`"frobenius"`, or `"r"` for
#'   the entry-wise r-norm) has the weight `beta / sqrt(t)` after `t` batches.
#' @param tol The gap for `"auto"`, and the residual for `"mirror"`.
#' @param max_iter The most steps in one `current_fit()`.
#' @param max_memory_gb The memory that the gene-by-gene matrices may take.
#' @param object A stream.
#' @param batch A SummarizedExperiment, a matrix with genes in rows, or a vector
#'   for one sample. Genes are matched to the first batch by name if both have
#'   names.
#' @param assay.type The assay. By default that of the first batch, where it is
#'   `logcounts` if there is one, and otherwise the first.
#'
#' @return A stream, of class `gradspca_online`. `current_fit()` returns what
#'   [fit()] does, without scores; only `"auto"` has a certificate.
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
