# Data and the arguments that describe its samples, as Python takes them. Python
# alone decides what is a number or a group, and reads formulas and files.

# `values` are those of the container `x`, and `given` is a named list of such
# arguments. `named_in` is what has the columns that R may look up itself.
annotated <- function(values, x, given = list(), named_in = x) {
  data <- labelled(values, x)
  # As in lm(), a formula may also name vectors where it was written.
  for (formula in Filter(function(one) inherits(one, "formula"), given)) {
    names <- setdiff(all.vars(formula), names(data$sheet))
    found <- mget(names, environment(formula), ifnotfound = list(NULL),
      inherits = TRUE
    )
    data["sheet"] <- list(c(data$sheet, sheet_for_python(found, ncol(values))))
  }
  by_sample <- Map(
    sample_argument, list(values), given, names(given), list(named_in)
  )
  list(data = data, by_sample = stats::setNames(by_sample, names(given)))
}

sample_argument <- function(samples, values, argument, x = NULL) {
  if (inherits(values, "formula")) {
    require_python_extras("formulaic")
    return(deparse1(values))
  }
  if (length(values) == 0) {
    return(if (!is.null(values)) list())
  }
  if (is.character(values) && is.null(dim(values))) {
    if (all(values %in% names(sample_columns(x)))) {
      columns <- named_columns(x, values, argument)
      return(list(columns = frame_for_python(columns)))
    }
    if (length(values) != ncol(samples)) {
      return(path_or_names(values))
    }
  }
  list(columns = frame_for_python(as_sample_frame(samples, values, argument)))
}

path_or_names <- function(text) {
  if (any(grepl("[.](xls[xmb]?|ods)$", text, ignore.case = TRUE))) {
    require_python_extras("python_calamine")
  }
  if (length(text) == 1) path.expand(text) else as.list(text)
}

# The plain columns. Ids of very many cells would only be slow to send.
sheet_for_python <- function(columns, n_samples) {
  is_plain <- function(column) {
    is.atomic(column) && is.null(dim(column)) && length(column) == n_samples &&
      (!is.character(column) || n_samples < 1e4 || anyDuplicated(column) > 0)
  }
  frame_for_python(Filter(is_plain, columns))
}

# Text and logicals go as factors, in the order that lm() would give them.
frame_for_python <- function(frame) {
  if (length(frame) == 0) {
    return(NULL)
  }
  # A matrix in one column, as from poly(), becomes several.
  frame <- lapply(frame, function(column) {
    if (is.matrix(column)) unclass(column) else column
  })
  frame <- data.frame(frame, check.names = FALSE, row.names = NULL)
  stats::setNames(lapply(frame, column_for_python), make.unique(names(frame)))
}

column_for_python <- function(column) {
  if (inherits(column, c("Date", "POSIXt", "difftime"))) {
    is_date <- !inherits(column, "difftime")
    seconds <- if (is_date) as.double(as.POSIXct(column)) else
      as.double(column, units = "secs")
    return(list(seconds = as.array(seconds), is_date = is_date))
  }
  if (!is.factor(column) && !is.character(column) && !is.logical(column)) {
    return(as.array(with_quiet_na(as.double(column))))
  }
  column <- factor(column)
  list(
    codes = as.array(replace(as.integer(column) - 1L, is.na(column), -1L)),
    levels = text_list(levels(column)), ordered = is.ordered(column)
  )
}
