#' Save a fit for R and Python
#'
#' The file has the versioned format of Python's `Fit.save` and
#' `gradspca.load`, and of the command line's `fit.zip`. It is written whole or
#' not at all. Within R, [saveRDS()] works too.
#'
#' @param fit The result of [fit()].
#' @param path The file.
#'
#' @return `save_fit()` returns `path`, invisibly, and `load_fit()` the fit.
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
