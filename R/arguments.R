# Checks that must come before the bridge, which turns NA into a plain value.

require_empty_dots <- function(caller, ...) {
  if (...length() > 0) refuse_argument(c(...names(), "")[1], options_of(caller))
}

options_of <- function(caller) {
  known <- names(formals(caller))
  known[-seq_len(match("...", known))]
}

refuse_argument <- function(name, known) {
  abort(
    if (nzchar(name)) paste0("Unknown argument '", name, "'.") else
      "Got an argument without a name.",
    " The options, to be named in full, are: ", toString(known), "."
  )
}

require_result <- function(value, class, maker) {
  if (!inherits(value, class)) {
    abort(
      "Expected the result of ", maker, "(), but got a ", class(value)[1], "."
    )
  }
}

require_count <- function(value, argument) {
  if (!is.numeric(value) || !isTRUE(value >= 1 & value %% 1 == 0)) {
    abort(
      argument, " must be a whole number, 1 or more, but it is ",
      toString(deparse1(value), width = 40), "."
    )
  }
}

require_package <- function(package) {
  if (!requireNamespace(package, quietly = TRUE)) {
    abort(
      "This needs the package ", package, ". Install it with: ",
      "BiocManager::install(\"", package, "\")"
    )
  }
}

require_scalars <- function(...) {
  arguments <- Filter(Negate(is.null), list(...))
  for (name in names(arguments)) {
    value <- arguments[[name]]
    if (!is.atomic(value) || length(value) != 1 || is.na(value)) {
      abort(
        name, " must be a single value that is not missing, but it is ",
        toString(deparse1(value), width = 40), "."
      )
    }
  }
}

single_values <- function(...) {
  require_scalars(...)
  list(...)
}
