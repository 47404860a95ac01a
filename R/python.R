# Finding Python, which starts on first use.

bridge <- new.env(parent = emptyenv())

python_version <- "3.11"

# Requirements, under the names that they are imported by.
python_packages <- c(
  array_api_compat = "array-api-compat>=1.12",
  joblib = "joblib>=1.4",
  lazy_loader = "lazy-loader>=0.4",
  numpy = "numpy>=2.0",
  pandas = "pandas>=2.2.2",
  pooch = "pooch>=1.8",
  scipy = "scipy>=1.13",
  threadpoolctl = "threadpoolctl>=3.5",
  tqdm = "tqdm>=4.66"
)

# Only the report, formulas, networks and workbooks need these.
python_extras <- c(
  formulaic = "formulaic>=1.1",
  jinja2 = "jinja2>=3.1",
  matplotlib = "matplotlib>=3.10",
  networkx = "networkx>=3.2",
  python_calamine = "python-calamine>=0.12"
)

#' @importFrom reticulate py_require
.onLoad <- function(libname, pkgname) { # nolint: object_name_linter.
  packages <- unname(c(python_packages, python_extras))
  py_require(packages, paste0(">=", python_version))
}

abort <- function(...) {
  stop(paste0(...), call. = FALSE)
}

# Before 1.44, reticulate asks uv for an environment in a way that today's uv
# answers with one that it deletes at once.
python_remedy <- function(reticulate = utils::packageVersion("reticulate")) {
  own <- paste0(
    "name Python ", python_version, " or later with ",
    "Sys.setenv(RETICULATE_PYTHON = \"/path/to/python\")"
  )
  if (reticulate >= "1.44") {
    return(paste0(
      "Restart R and ", own, ", or let reticulate download one with ",
      "Sys.setenv(RETICULATE_PYTHON = \"managed\"), which needs the internet."
    ))
  }
  paste0(
    "reticulate ", format(reticulate), " cannot set Python up by itself, ",
    "but 1.44 and later can. Run install.packages(\"reticulate\") and ",
    "restart R. Or restart R and ", own, "."
  )
}

start_python <- function() {
  config <- tryCatch(reticulate::py_config(), error = function(error) {
    cause <- conditionMessage(error)
    abort("Python could not start: ", cause, "\n", python_remedy())
  })
  if (numeric_version(config$version) < python_version) {
    abort("Python ", format(config$version), " is too old. ", python_remedy())
  }
  config$python
}

# The installed version of each package that is needed, or NA.
found_versions <- function(packages = python_packages) {
  find_spec <- reticulate::import("importlib.util")$find_spec
  version <- reticulate::import("importlib.metadata")$version
  vapply(names(packages), function(module) {
    if (is.null(find_spec(module))) NA_character_ else version(module)
  }, "")
}

is_met <- function(found, packages = python_packages) {
  release <- sub("^([0-9]+([.][0-9]+)*).*", "\\1", found)
  needed <- sub(".*>=", "", packages)
  (numeric_version(release, strict = FALSE) >= needed) %in% TRUE
}

require_python_packages <- function(packages = python_packages) {
  python <- start_python()
  lacking <- packages[!is_met(found_versions(packages), packages)]
  if (length(lacking) > 0) {
    abort(
      "Python lacks ", toString(lacking), ". Run this in a shell, and restart ",
      "R:\n  ", shQuote(python), " -m pip install ",
      paste(shQuote(lacking), collapse = " ")
    )
  }
}

python_core <- function() {
  if (is.null(bridge$core)) {
    require_python_packages()
    path <- system.file("python", package = "gradspca")
    if (!nzchar(path)) path <- find.package("gradspca") # Under load_all().
    # The path stays, since the processes of n_jobs import from it too.
    reticulate::import("sys", convert = FALSE)$path$insert(0L, path)
    bridge$core <- reticulate::import("gradspca.frontends.r._call")
  }
  bridge$core
}
