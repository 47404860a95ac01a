#' Check that Python is ready
#'
#' Starts Python, and reports what it lacks and how to get it. Unless
#' `RETICULATE_PYTHON` or a virtual environment names a Python, reticulate
#' fetches one with everything that is needed.
#'
#' @return Invisibly, whether [fit()] can run.
#'
#' @examplesIf is_ready()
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

#' Ask whether an analysis can run here
#'
#' The examples, tests and vignettes of this package are skipped where this is
#' false. It says nothing; [check_python()] tells what is missing.
#'
#' Under `R CMD check`, which must download nothing, only a Python that
#' `RETICULATE_PYTHON` names counts.
#'
#' @param packages R packages that must be installed too.
#'
#' @return Whether those are installed, and Python has all that gradspca uses.
#'
#' @examples
#' is_ready("SummarizedExperiment")
#' @export
is_ready <- function(packages = character()) {
  is_checked <- nzchar(Sys.getenv("_R_CHECK_PACKAGE_NAME_"))
  if (is_checked && !file.exists(Sys.getenv("RETICULATE_PYTHON"))) {
    return(FALSE)
  }
  is_installed <- function(package) nzchar(system.file(package = package))
  needed <- c(python_packages, python_extras)
  all(vapply(packages, is_installed, NA)) &&
    !inherits(try(require_python_packages(needed), silent = TRUE), "try-error")
}
