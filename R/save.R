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
  require_scalars(path = path)
  call_python("_saved:save_fit", fit_for_python(fit), path.expand(path))
  invisible(path)
}

fit_for_python <- function(fit) {
  fields <- lapply(unclass(fit), without_study)
  fields$history <- lapply(fit$history, as.array)
  fields$selected <- NULL
  if (isFALSE(fit$scale)) fields$scale <- NULL
  if (!is.character(fit$assay.type)) fields$assay.type <- NULL
  list(
    fit = Filter(Negate(is.null), fields),
    genes = text_list(rownames(fit$rotation)),
    samples = text_list(rownames(fit[["x"]]))
  )
}

#' @rdname save_fit
#' @export
load_fit <- function(path) {
  require_scalars(path = path)
  saved <- call_python("_saved:load_fit", path.expand(path))
  new_fit(
    saved, text_vector(saved$genes), text_vector(saved$samples),
    saved$record$assay.type
  )
}

# The inverse of text_list().
text_vector <- function(text) {
  if (!is.null(text)) new_frame(list(text = text))$text
}

# A list with NULL for NA, since the bridge would turn that into the text "NA".
text_list <- function(text) {
  if (!is.null(text)) {
    text <- enc2utf8(unname(as.character(text)))
    replace(as.list(text), is.na(text), list(NULL))
  }
}
