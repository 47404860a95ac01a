# Checks that must come before the bridge, which turns NA into a plain value.

require_empty_dots <- function(caller, ...) {
  if (...length() == 0) {
    return(invisible())
  }
  known <- names(formals(caller))
  known <- known[-seq_len(match("...", known))]
  name <- c(...names(), "")[1]
  abort(
    if (nzchar(name)) paste0("Unknown argument '", name, "'.") else
      "Got an argument without a name.",
    " The options, to be named in full, are: ", toString(known), "."
  )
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

# Single values, checked, under their names in Python.
python_options <- function(...) {
  require_scalars(...)
  options <- list(...)
  renamed <- c(
    ncomponents = "n_components", lambda = "lam", nselected = "n_selected"
  )
  differs <- names(options) %in% names(renamed)
  names(options)[differs] <- renamed[names(options)[differs]]
  options
}
