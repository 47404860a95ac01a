# Annotation of samples, lined up with the columns of the data.

# One label for each sample. Several columns give their combinations.
sample_labels <- function(x, values, argument, complete = TRUE) {
  if (is.null(values)) {
    return(NULL)
  }
  frame <- sample_frame(x, values, argument, complete)
  if (length(frame) == 1) frame[[1]] else interaction(frame, sep = ", ")
}

# The same as numbers, which is all that Python needs of blocks and strata.
sample_codes <- function(x, values, argument) {
  labels <- sample_labels(x, values, argument)
  if (!is.null(labels)) as.array(match(labels, unique(labels)))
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

# One row for each sample, from names in colData or from the values.
sample_frame <- function(x, values, argument, complete = TRUE) {
  if (is.null(values)) {
    return(data.frame(row.names = seq_len(ncol(x))))
  }
  frame <- as_sample_frame(x, values, argument)
  if (nrow(frame) != ncol(x)) {
    abort(
      argument, " has ", counted(nrow(frame), "row"), ", but the data has ",
      counted(ncol(x), "sample"), ". Pass one for each sample."
    )
  }
  for (name in if (complete) names(frame)) {
    blank <- which(is.na(frame[[name]]) | is.infinite(frame[[name]]))
    if (length(blank) > 0) {
      abort(
        argument, " has a missing or infinite value in column '", name,
        "', sample ", describe(colnames(x), blank[1]),
        ". Fill it in, or leave that sample out."
      )
    }
  }
  frame
}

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
    frame <- as.data.frame(values)
    labels <- row_labels(frame)
  }
  by_sample_name(frame, labels, colnames(x), argument)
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

by_sample_name <- function(frame, labels, samples, argument) {
  if (is.null(labels) || is.null(samples) || identical(labels, samples)) {
    return(frame)
  }
  unmatched <- setdiff(samples, setdiff(labels, labels[duplicated(labels)]))
  if (length(unmatched) > 0) {
    abort(
      "Sample '", unmatched[1], "' is missing from the names of ", argument,
      ", or stands there twice. Name its rows by sample, or remove the names ",
      "to match by position."
    )
  }
  frame[match(samples, labels), , drop = FALSE]
}
