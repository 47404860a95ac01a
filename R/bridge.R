# The one way to Python and back. gradspca/frontends/r/ is its other half.

# Runs a function of the Python package, such as "fit" or "Modules.save", on a
# named list. Its warnings and error become R's own. An argument is a single
# value, unless it is a list or is wrapped in I().
call_python <- function(name, arguments) {
  is_single <- function(value) is.atomic(value) && !inherits(value, "AsIs")
  singles <- Filter(is_single, Filter(Negate(is.null), arguments))
  require_scalars(singles)
  arguments[names(singles)] <- lapply(singles, as.vector)
  for (path in intersect(c("folder", "path"), names(singles))) {
    arguments[[path]] <- path.expand(arguments[[path]])
  }
  names(arguments) <- as.character(names(arguments))
  answer <- python_core()$call(name, to_python(arguments), interactive())
  for (text in answer$warnings) warning(text, call. = FALSE)
  if (isTRUE(answer$lacks_module %in% names(python_extras))) {
    require_python_packages(python_extras[answer$lacks_module])
  }
  if (!is.null(answer$error)) abort(answer$error)
  from_python(answer$value)
}

adapter <- function(name) paste0("frontends.r._adapters.", name)

# What Python is to build from these parts.
typed <- function(kind, ...) {
  structure(list(kind = kind, ...), class = "gradspca_typed")
}

# A vector of any length, or NULL.
as_vector <- function(values) if (!is.null(values)) I(values)

as_text <- function(values) {
  if (!is.null(values)) I(stats::setNames(as.character(values), names(values)))
}

# The names along an axis, which may repeat or be missing.
as_index <- function(names, count = length(names)) {
  typed("index", names = as_vector(unname(names)), count = count)
}

to_python <- function(value) {
  if (is.list(value)) {
    list_to_python(value)
  } else if (any(is.null(value), is.function(value), !is.null(dim(value)))) {
    with_quiet_na(value)
  } else if (length(value) == 1 && is.null(attributes(value))) {
    if (is.double(value) || !is.na(value)) with_quiet_na(value)
  } else if (is.null(names(value))) {
    vector_to_python(value)
  } else {
    names <- I(names(value))
    to_python(typed("series", values = I(unname(value)), names = names))
  }
}

list_to_python <- function(value) {
  if (is_result(value)) value <- result_parts(value)
  if (is.data.frame(value)) {
    columns <- Filter(is_plain_column, as.list(value))
    value <- typed("frame",
      names = I(as.character(names(columns))), about = attr(value, "about"),
      columns = lapply(unname(columns), function(column) I(unname(column))),
      rows = as_index(given_row_names(value), nrow(value))
    )
  }
  parts <- lapply(unclass(value), to_python)
  if (inherits(value, "gradspca_typed") || is.null(names(value))) parts else
    list(kind = "dict", names = text_to_python(names(value)),
         values = unname(parts))
}

is_plain_column <- function(column) is.atomic(column) && is.null(dim(column))

# Integer and logical NA would arrive as plain values, so numbers go as doubles.
vector_to_python <- function(vector) {
  if (is.character(vector)) {
    return(text_to_python(vector))
  }
  if (inherits(vector, "difftime")) {
    seconds <- I(as.double(vector, units = "secs"))
    return(to_python(typed("durations", seconds = seconds)))
  }
  list(
    kind = "vector", values = as.array(with_quiet_na(as.double(vector))),
    storage = typeof(vector), classes = as.list(class(vector)),
    levels = text_to_python(levels(vector))
  )
}

# NA goes as NULL. In a C locale, UTF-8 cannot spell every name, so such names
# are kept for the way back.
text_to_python <- function(text) {
  spelt <- enc2utf8(text <- as.character(text))
  bridge$unspelt <- union(bridge$unspelt, text[which(spelt != text)])
  replace(as.list(spelt), is.na(text), list(NULL))
}

# NA is a signalling NaN, which NumPy's functions do not all pass over.
with_quiet_na <- function(x) {
  if (!is.function(x) && anyNA(x)) {
    if (isS4(x)) x@x[is.na(x@x)] <- NaN else x[is.na(x)] <- NaN
  }
  x
}

from_python <- function(value) {
  if (!is.list(value)) {
    return(if (length(dim(value)) == 1) as.vector(value) else value)
  }
  parts <- lapply(value, from_python)
  if (is.null(parts$kind)) parts else do.call(builders[[parts$kind]], parts[-1])
}

builders <- list(
  list = function(names, values) stats::setNames(values, names),
  vector = function(values, storage, attributes) {
    `attributes<-`(as.vector(values, storage), attributes)
  },
  text = function(values, missing) {
    text <- replace(as.character(values), missing, NA)
    known <- match(text, enc2utf8(as.character(bridge$unspelt)), 0)
    replace(text, known > 0, as.character(bridge$unspelt)[known])
  },
  frame = function(columns, rows, count, about) {
    frame <- with_row_names(list2DF(columns, count), rows)
    `attr<-`(frame, "about", if (length(about) > 0) about)
  },
  fit = function(...) new_fit(...),
  modules = function(...) new_modules(...)
)

# Unlike rownames(), this takes names that repeat, for the way across.
with_row_names <- function(frame, names) {
  if (is.null(names)) frame else structure(frame, row.names = names)
}

# The row names as a first column.
names_as_column <- function(frame, name) {
  columns <- c(list(attr(frame, "row.names")), frame)
  list2DF(stats::setNames(columns, c(name, names(frame))))
}
