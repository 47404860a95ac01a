#' Check that Python is ready
#'
#' Starts Python, and reports what it lacks and how to get it. Unless
#' `RETICULATE_PYTHON` or a virtual environment names a Python, reticulate
#' fetches one with everything that is needed.
#'
#' @return Invisibly, whether [fit()] can run.
#'
#' @examples
#' check_python()
#' @export
check_python <- function() {
  tryCatch(
    {
      python_core()
      found <- found_versions()
      message(
        "Python is ready: ", start_python(), ", with ",
        toString(paste(names(found), found)), ". A GPU and solver = \"adam\" ",
        "also need torch: reticulate::py_require(\"torch\")."
      )
      invisible(TRUE)
    },
    error = function(error) {
      message(conditionMessage(error))
      invisible(FALSE)
    }
  )
}
