# The warning of Python's `transform` about values without a logarithm. A plain
# fit predicts without Python, so R has its own, which a test holds equal.

warn_of_counts <- function(values, glimpse = 2^16) {
  if (is_delayed(values)) {
    first <- seq_len(min(ncol(values), max(glimpse %/% nrow(values), 1)))
    values <- expression_matrix(values[, first, drop = FALSE])
  }
  likeness <- if (are_whole(values, glimpse)) {
    "raw counts, whose correlations mostly reflect library size."
  } else if (span_orders_of_magnitude(values, glimpse)) {
    paste(
      "counts, CPM, TPM or intensities without a logarithm, whose correlations",
      "mostly reflect the few largest values."
    )
  }
  if (!is.null(likeness)) {
    warning(
      "The values look like ", likeness, " Use log-normalised values, such as ",
      "those from gradspca::prepare_counts().", call. = FALSE
    )
  }
}

stored_entries <- function(values) if (is.matrix(values)) values else values@x

# Values up to 2 may be genotypes. The first few entries rule out most data.
are_whole <- function(values, glimpse) {
  are_counts <- function(x) all(x >= 0 & x == trunc(x) | !is.finite(x))
  entries <- stored_entries(values)
  are_counts(entries[seq_len(min(length(entries), glimpse))]) &&
    are_counts(entries) && any(entries > 2 & is.finite(entries))
}

# Whether none is negative, and the top thousandth lies where no logarithms do.
span_orders_of_magnitude <- function(values, glimpse, largest_logarithm = 50) {
  stride <- max(min(prod(dim(values)) %/% glimpse, nrow(values) %/% 200), 1)
  rows <- seq(1, nrow(values), stride)
  entries <- stored_entries(values[rows, , drop = FALSE])
  entries <- entries[is.finite(entries)]
  if (any(entries < 0) || !any(entries > largest_logarithm)) {
    return(FALSE)
  }
  levels <- stats::quantile(entries[entries > 0], c(0.5, 0.999), names = FALSE)
  levels[2] > max(largest_logarithm, 10 * levels[1])
}
