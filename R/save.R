#' Save and load a sparse PCA
#'
#' `save_fit()` writes a file that both R and Python can open. It has the same
#' versioned format as Python's `Fit.save` and `gradspca.load`, and as the
#' `fit.zip` from the command line. If writing fails, no partial file is left
#' behind. If you only work in R, [saveRDS()] works too.
#'
#' @param fit The result of [fit()].
#' @param path The file to write or read.
#'
#' @return `save_fit()` returns `path`, invisibly. `load_fit()` returns the fit.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' path <- tempfile(fileext = ".zip")
#' save_fit(fit(myoblasts(), ncomponents = 3), path)
#' load_fit(path)
#' @export
save_fit <- function(fit, path) {
  require_result(fit, "gradspca_fit", "fit")
  call_python("Fit.save", list(self = fit, path = path))
  invisible(path)
}

#' @rdname save_fit
#' @export
load_fit <- function(path) {
  saved <- call_python("load", own_arguments())
  if (is_modules(saved)) {
    abort(path, " holds modules, not a fit. Use load_modules().")
  }
  saved
}
