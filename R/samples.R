# Annotation of samples, lined up with the columns of the data.

# One label for each sample of a figure. Several columns give their
# combinations.
sample_labels <- function(x, values, argument, complete = TRUE) {
  if (is.null(values)) {
    return(NULL)
  }
  if (are_column_names(values, sample_columns(x), ncol(x))) {
    values <- named_columns(sample_columns(x), values, argument)
  }
  frame <- lined_up(sample_frame(values, argument), x, argument)
  labels <- if (length(frame) == 1) frame[[1]] else
    interaction(frame, sep = ", ")
  labels[labels %in% c("", Inf, -Inf)] <- NA
  if (complete && anyNA(labels)) {
    abort(
      argument, " has a missing or infinite value for sample ",
      describe(colnames(x), which(is.na(labels))[1]),
      ". Fill it in, or leave that sample out."
    )
  }
  labels
}

# Data without genes: the samples of `x`, or else the rows of the scores.
samples_of <- function(scores, x = NULL) {
  names <- if (is.null(x)) row_labels(scores) else colnames(x)
  count <- if (is.null(x)) nrow(scores) else ncol(x)
  matrix(0, 0, count, dimnames = list(NULL, names))
}

row_labels <- function(table) {
  if (is.matrix(table) || is.character(attr(table, "row.names"))) {
    rownames(table)
  }
}

# Other text is one value for each sample.
are_column_names <- function(values, sheet, n_samples) {
  is.character(values) && is.null(dim(values)) &&
    (all(values %in% names(sheet)) ||
       length(values) != n_samples && is.null(names(values)))
}

named_columns <- function(sheet, names, argument) {
  if (!all(names %in% names(sheet))) {
    abort(
      argument, " = ", toString(deparse1(names), width = 60), " must name ",
      "columns of colData, which here are: ", toString(names(sheet)),
      ". Otherwise pass the values, one for each sample."
    )
  }
  data.frame(sheet[names], check.names = FALSE, row.names = NULL)
}

# A vector or any table as a data frame of plain columns.
sample_frame <- function(values, argument) {
  if (is.null(dim(values)) && !is.list(values)) {
    frame <- list2DF(stats::setNames(list(unname(values)), argument))
    return(with_row_names(frame, names(values)))
  }
  # model.matrix() numbers its rows, and those numbers are not samples' names.
  numbers <- paste(seq_len(NROW(values)))
  if (is.matrix(values) && identical(rownames(values), numbers)) {
    rownames(values) <- NULL
  }
  frame <- as.data.frame(values, optional = !is.null(colnames(values)))
  columns <- lapply(frame, function(x) if (is.matrix(x)) unclass(x) else x)
  columns <- data.frame(columns, check.names = FALSE, row.names = NULL)
  names(columns) <- make.unique(names(columns))
  with_row_names(columns, given_row_names(frame))
}

given_row_names <- function(frame) {
  if (.row_names_info(frame) > 0) attr(frame, "row.names")
}

# Python matches a table by its row names or by its column of ids, which is then
# left out. A figure does without Python for plain labels.
lined_up <- function(frame, x, argument) {
  samples <- colnames(x)
  labels <- given_row_names(frame)
  if (length(frame) == 1 || !any(vapply(frame, could_be_ids, NA, ncol(x)))) {
    if (nrow(frame) == ncol(x) && is_in_order(labels, samples)) {
      return(frame)
    }
    rows <- plain_rows(samples, seq_along(samples), labels)
    if (is.character(labels) && length(rows) > 0 && !anyNA(rows)) {
      return(frame[rows, , drop = FALSE])
    }
  }
  call_python("data._samples.aligned", list(
    values = frame, samples = as_index(samples, ncol(x)), argument = argument
  ))
}

is_in_order <- function(labels, samples) {
  is.null(labels) || is.null(samples) || identical(labels, samples) ||
    is.integer(labels) && !any(grepl("^X?[0-9]+$", samples))
}

# Any that has too many values for the labels of groups.
could_be_ids <- function(column, n_samples) {
  2 * length(unique(column)) > min(n_samples, sum(!is.na(column)))
}
