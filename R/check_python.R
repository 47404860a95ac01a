#' Check that Python is ready
#'
#' gradspca does its computations in Python, through reticulate. Run this
#' function after installing the package, or if an analysis fails to start. It
#' starts Python, and reports anything that is missing and how to install it.
#'
#' You can choose a Python with the environment variable `RETICULATE_PYTHON`, or
#' with a virtual environment. Otherwise reticulate downloads one, with all the
#' packages that are needed.
#'
#' @return `TRUE` if Python is ready and `FALSE` if not, invisibly.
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

#' Test silently whether an analysis can run
#'
#' Use this in scripts, to skip an analysis on a machine that cannot run it. The
#' examples, tests and vignettes of this package do so. It prints nothing; to
#' see what is missing, use [check_python()].
#'
#' `R CMD check` must not download anything, so under it the answer is `FALSE`
#' unless `RETICULATE_PYTHON` names a Python.
#'
#' @param packages The names of R packages that must be installed too.
#'
#' @return `TRUE` if those R packages are installed and Python has all the
#'   packages that gradspca uses, and `FALSE` otherwise.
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
