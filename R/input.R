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

# A matrix as Python takes it, with the sample table and the record of the
# container `x` that it is from.
labelled <- function(values, x = values) {
  list(
    values = readable(values), genes = text_list(rownames(values)),
    samples = text_list(colnames(values)), record = study_record(x),
    sheet = sheet_for_python(sample_columns(x), ncol(values))
  )
}

# NA is a signalling NaN, which NumPy's functions do not all pass over.
with_quiet_na <- function(x) {
  if (anyNA(x)) {
    if (isS4(x)) x@x[is.na(x@x)] <- NaN else x[is.na(x)] <- NaN
  }
  x
}

# For a delayed matrix, what Python needs to read a block of samples at a time.
readable <- function(x) {
  if (!is_delayed(x)) {
    return(with_quiet_na(x))
  }
  read <- function(first, last) {
    with_quiet_na(expression_matrix(x[, first:last, drop = FALSE]))
  }
  list(dim = dim(x), read = read)
}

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

# Refuses Inf in the given rows, and NA and NaN unless they are allowed. Python
# checks a delayed matrix as it reads it.
require_finite <- function(values, rows = seq_len(nrow(values)),
                           allows_missing = FALSE, remedy = "Impute them") {
  if (is_delayed(values) || is.finite(sum(values, na.rm = allows_missing))) {
    return(invisible())
  }
  noun <- "missing or infinite value"
  is_bad <- Negate(is.finite)
  if (allows_missing) {
    noun <- "infinite value"
    is_bad <- is.infinite
    remedy <- "If they are logarithms of 0, mark them as missing"
  }
  bad <- cells_where(values, is_bad)
  bad <- bad[bad[, 1] %in% rows, , drop = FALSE]
  if (nrow(bad) > 0) {
    first <- bad[order(bad[, 1], bad[, 2])[1], ]
    abort(
      "Found ", counted(nrow(bad), noun),
      "; the first is ", values[first[1], first[2]],
      " for gene ", describe(rownames(values), first[1]),
      ", sample ", describe(colnames(values), first[2]),
      ". ", remedy, ", or leave those genes out."
    )
  }
}

cells_where <- function(values, is_bad) {
  if (is.matrix(values)) {
    return(which(is_bad(values), arr.ind = TRUE))
  }
  columns <- rep(seq_len(ncol(values)), diff(values@p))
  cbind(values@i + 1L, columns)[is_bad(values@x), , drop = FALSE]
}

describe <- function(names, position) {
  if (is.null(names)) position else paste0("'", names[position], "'")
}

counted <- function(count, noun) {
  number <- format(count, big.mark = ",", scientific = FALSE)
  paste0(number, " ", noun, if (count != 1) "s")
}
