# From R's containers to the double matrix, genes by samples, that Python reads.

# With `lazily`, a DelayedMatrix stays where it is.
expression_matrix <- function(x, assay.type = NULL, lazily = FALSE) {
  if (is_experiment(x)) {
    x <- assay_of(x, choose_assay(x, assay.type))
  } else if (!is.null(assay.type)) {
    abort(
      "assay.type = ", deparse1(assay.type), " applies to a ",
      "SummarizedExperiment, but x is a ", class(x)[1], ". Leave it out."
    )
  }
  if (is_delayed(x)) {
    if (lazily) {
      return(x)
    }
    if (DelayedArray::is_sparse(x)) x <- methods::as(x, "sparseMatrix")
  }
  if (methods::is(x, "sparseMatrix")) {
    x <- methods::as(methods::as(x, "dMatrix"), "generalMatrix")
    return(methods::as(x, "CsparseMatrix"))
  }
  dense_matrix(x)
}

is_delayed <- function(x) methods::is(x, "DelayedMatrix")

dense_matrix <- function(x) {
  if (length(dim(x)) != 2) {
    abort(
      "Expected a SummarizedExperiment or a matrix of genes by samples, but ",
      "got a ", class(x)[1], ". Convert it with as.matrix()."
    )
  }
  if (is.data.frame(x)) require_numeric_columns(x)
  x <- as.matrix(x)
  if (!is.numeric(x) && !is.logical(x)) {
    abort(
      "Expected numbers, but the matrix is of type ", typeof(x), ". Move any ",
      "names to rownames(), and convert it with storage.mode(x) <- \"double\"."
    )
  }
  # An integer NA would reach Python as an ordinary number.
  if (!is.double(x)) storage.mode(x) <- "double"
  unclass(without_study(x))
}

require_numeric_columns <- function(x) {
  is_number <- function(column) is.numeric(column) || is.logical(column)
  text <- names(Filter(Negate(is_number), x))
  if (length(text) > 0) {
    abort(
      "Column '", text[1], "' does not hold numbers. Drop it, move it to ",
      "rownames(), or convert it with as.numeric()."
    )
  }
}

# Whether options, or the result that they gave, let NA in.
imputes <- function(options) identical(options[["missing"]], "impute")

describe <- function(names, position) {
  if (is.null(names)) position else paste0("'", names[position], "'")
}

counted <- function(count, noun) {
  number <- format(count, big.mark = ",", scientific = FALSE)
  paste0(number, " ", noun, if (count != 1) "s")
}
