# Which modules or components a figure shows.

most_panels <- 20

require_some <- function(modules) {
  if (is_modules(modules) && modules$n_modules == 0) {
    abort("There are no modules to draw: ", modules$stopped, ".")
  }
}

# The positions of those selected, or by default of the first `most`.
chosen <- function(select, names, most = Inf, labels = character()) {
  if (is.null(select)) {
    return(seq_len(min(length(names), most)))
  }
  places <- if (is.logical(select) && length(select) == length(names)) {
    which(select)
  } else {
    places_of(select, names, labels)
  }
  if (length(places) == 0 || anyNA(places)) {
    abort(
      "select must hold numbers from 1 to ", length(names), ", or names such ",
      "as \"", names[1], "\", but it is ",
      toString(deparse1(select), width = 40), "."
    )
  }
  unique(places)
}

# A label stands for all modules that have it. What is unknown gives NA.
places_of <- function(select, names, labels) {
  if (is.numeric(select)) {
    return(match(select, seq_along(names)))
  }
  unlist(lapply(as.character(select), function(one) {
    labelled <- which(nzchar(one) & labels[names] %in% one)
    if (one %in% names || !length(labelled)) match(one, names) else labelled
  }))
}

two_of <- function(choices, names, argument, labels = character()) {
  places <- places_of(choices, names, labels)
  if (length(places) != 2 || anyNA(places)) {
    abort(
      argument, " must be two of 1 to ", length(names), ", or two names such ",
      "as \"", names[1], "\"."
    )
  }
  places
}

# A note if modules were left out unasked.
the_rest <- function(select, shown, count) {
  if (is.null(select) && shown < count) {
    sprintf(
      "The first %d of %d modules. Choose others with select.", shown, count
    )
  }
}
