# Several cohorts, as a named list of containers.

is_plain_list <- function(x) is.list(x) && !is.object(x)

# As with_data(). `read` takes a cohort's container and its assay.type, and
# gives the `values` and any `genes` and `assay` to send.
with_cohorts <- function(arguments, read) {
  x <- arguments[["x"]]
  if (is.null(names(x)) || !all(nzchar(names(x))) || anyDuplicated(names(x))) {
    abort(
      "x is a list, so it is taken as cohorts, and each needs a name of its ",
      "own, as in list(first = a, second = b)."
    )
  }
  cohorts <- stats::setNames(nm = names(x))
  parts <- lapply(cohorts, function(name) {
    in_cohort(name, read(x[[name]], of_cohort(arguments$assay.type, name)))
  })
  arguments$x <- lapply(cohorts, function(name) {
    own <- list(x = x[[name]], assay.type = parts[[name]]$assay)
    values <- parts[[name]]$values
    genes <- parts[[name]]$genes
    with_data(own, values, if (is.null(genes)) rownames(values) else genes)$x
  })
  assays <- unique(lapply(parts, `[[`, "assay"))
  arguments$assay.type <- if (length(assays) == 1) assays[[1]]
  rows <- arguments[["subset_row"]]
  arguments$subset_row <- if (!is.null(rows)) {
    lapply(cohorts, function(name) {
      in_cohort(name, cohort_mask(parts[[name]]$values, of_cohort(rows, name)))
    })
  }
  n <- sum(vapply(parts, function(part) ncol(part$values), 0))
  for (name in intersect(sample_arguments, names(arguments))) {
    arguments[name] <- list(sample_argument(arguments[[name]], name, list(), n))
  }
  arguments
}

of_cohort <- function(argument, cohort) {
  if (is_plain_list(argument)) argument[[cohort]] else argument
}

in_cohort <- function(name, expression) {
  tryCatch(expression, error = function(error) {
    abort("In cohort '", name, "': ", conditionMessage(error))
  })
}

# A cohort need not have every gene that is named.
cohort_mask <- function(values, rows) {
  is_named <- is.character(rows) || is.factor(rows)
  I(if (is_named) rownames(values) %in% rows else row_mask(values, rows))
}

# A named list is a table if its entries have a value for every sample.
is_by_cohort <- function(values, n_samples) {
  is_column <- function(entry) is.atomic(entry) && NROW(entry) == n_samples
  is_plain_list(values) && !is.null(names(values)) &&
    !all(vapply(values, is_column, NA))
}
