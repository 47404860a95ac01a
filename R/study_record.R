# The record of a study: JSON text, which R only carries along for Python.

study_record <- function(x) parts_of(x)$notes[["gradspca_study"]]

# Subsetting drops a plain matrix's attributes, so it gains a class. That comes
# last, so that S4 methods and all.equal() still see a matrix.
with_study <- function(values, record) {
  if (isTRUE(nzchar(record))) {
    attr(values, "gradspca_study") <- record
    if (is.matrix(values)) {
      class(values) <- c("matrix", "array", "gradspca_values")
    }
  }
  values
}

without_study <- function(values) {
  if (inherits(values, "gradspca_values")) {
    attributes(values)[c("class", "gradspca_study", "prepare_counts")] <- NULL
  }
  values
}

# The record finds its samples by name.
#' @export
`[.gradspca_values` <- function(x, ...) {
  part <- NextMethod()
  if (is.null(rownames(part)) || is.null(colnames(part))) {
    return(without_study(part))
  }
  with_study(part, study_record(x))
}

#' @export
print.gradspca_values <- function(x, ...) {
  print(without_study(x), ...)
  invisible(x)
}

# Values are equal whatever their records say.
#' @export
all.equal.gradspca_values <- function(target, current, ...) {
  all.equal(without_study(target), without_study(current), ...)
}

#' @exportS3Method waldo::compare_proxy
compare_proxy.gradspca_values <- function(x, path) { # nolint
  list(object = without_study(x), path = path)
}
