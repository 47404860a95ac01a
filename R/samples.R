# Annotation of samples, lined up with the columns of the data.

# One label for each sample of a figure. Several columns give their
# combinations.
sample_labels <- function(x, values, argument, complete = TRUE) {
  if (is.null(values)) {
    return(NULL)
  }
  frame <- as_sample_frame(x, values, argument)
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

# Stands for the samples of a table that has them in rows.
samples_of <- function(scores) {
  matrix(0, 0, nrow(scores), dimnames = list(NULL, row_labels(scores)))
}

row_labels <- function(table) {
  if (is.matrix(table) || is.character(attr(table, "row.names"))) {
    rownames(table)
  }
}

# One row for each sample, from names in colData or from the values. A table is
# matched by its row names or by its column of ids, which is then left out.
as_sample_frame <- function(x, values, argument) {
  if (is.character(values) && is.null(dim(values))) {
    columns <- named_columns(x, values, argument)
    if (!is.null(columns)) {
      return(columns)
    }
  }
  if (is.null(dim(values)) && !is.list(values)) {
    labels <- names(values)
    frame <- stats::setNames(data.frame(unname(values)), argument)
  } else {
    # model.matrix() numbers its rows, and those numbers are not samples' names.
    numbers <- paste(seq_len(NROW(values)))
    if (is.matrix(values) && identical(rownames(values), numbers)) {
      rownames(values) <- NULL
    }
    frame <- as.data.frame(values, optional = !is.null(colnames(values)))
    # Integers are ids if read.csv() made them, and row numbers after sorting.
    labels <- if (.row_names_info(frame) > 0) attr(frame, "row.names")
  }
  by_sample_name(frame, labels, x, argument)
}

# The columns of colData, or NULL if the text is one value for each sample.
named_columns <- function(x, text, argument) {
  known <- sample_columns(x)
  if (all(text %in% names(known))) {
    return(data.frame(known[text], check.names = FALSE, row.names = NULL))
  }
  if (length(text) != ncol(x)) {
    abort(
      argument, " = ", toString(deparse1(text), width = 60), " must name ",
      "columns of colData, which here are: ", toString(names(known)),
      ". Otherwise pass the values, one for each sample."
    )
  }
}

# Python does the matching, but a figure does without it for plain labels.
by_sample_name <- function(frame, labels, x, argument) {
  samples <- colnames(x)
  if (length(frame) == 1 || !any(vapply(frame, could_be_ids, NA, ncol(x)))) {
    if (nrow(frame) == ncol(x) && is_in_order(labels, samples)) {
      return(frame)
    }
    if (names_each_once(labels, samples)) {
      return(frame[match(samples, labels), , drop = FALSE])
    }
  }
  found <- call_python("_analysis:sheet_match",
    unname(lapply(frame, id_column, nrow(frame))), gene_list(names(frame)),
    labels = if (is.null(labels)) nrow(frame) else id_column(labels),
    samples = if (is.null(samples)) ncol(x) else text_list(samples),
    argument = argument
  )
  kept <- as.vector(found$columns)
  frame <- stats::setNames(frame[kept], names(frame)[kept])
  frame[as.vector(found$rows), , drop = FALSE]
}

is_in_order <- function(labels, samples) {
  is.null(labels) || is.null(samples) || identical(labels, samples) ||
    is.integer(labels) && !any(grepl("^X?[0-9]+$", samples))
}

names_each_once <- function(labels, samples) {
  is.character(labels) && !is.null(samples) && !anyDuplicated(labels) &&
    all(samples %in% labels)
}

# Any that has too many values for the labels of groups.
could_be_ids <- function(column, n_samples) {
  2 * length(unique(column)) > min(n_samples, sum(!is.na(column)))
}

# Dates, matrices and the like hold no ids, so they cross as blanks.
id_column <- function(column, n_rows) {
  if (is.null(dim(column)) && (is.character(column) || is.factor(column))) {
    return(text_list(column))
  }
  is_number <- is.null(dim(column)) && is.numeric(column)
  as.array(if (is_number) as.double(column) else rep(NaN, n_rows))
}
