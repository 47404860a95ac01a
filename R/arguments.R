# The arguments of exported functions, and the checks that R makes itself.

# The calling function's arguments, by name. Its dots may hold the `further`.
own_arguments <- function(further = NULL) {
  frame <- parent.frame()
  own <- names(formals(sys.function(sys.parent())))
  dots <- if ("..." %in% own) eval(quote(list(...)), frame)
  given <- c(names(dots), character(length(dots)))[seq_along(dots)]
  for (name in setdiff(given, further)) {
    abort(
      if (nzchar(name)) paste0("Unknown argument '", name, "'.") else
        "Got an argument without a name.",
      " The options, to be named in full, are: ",
      toString(union(own[-seq_len(match("...", own))], further)), "."
    )
  }
  for (name in given[duplicated(given)]) abort(name, " is given twice.")
  c(lapply(stats::setNames(nm = setdiff(own, "...")), get, frame), dots)
}

fit_options <- function() setdiff(names(formals(fit)), c("x", "..."))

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

require_scalars <- function(arguments) {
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
