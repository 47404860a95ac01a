# Calls with data: each takes the Python function's name, and own_arguments().

sample_arguments <- c(
  "blocks", "cohorts", "covariates", "groups", "protect", "samples",
  "size_factors", "strata", "traits"
)

# For the functions that fit `x`.
call_on_data <- function(name, arguments) {
  read <- function(x, assay.type) {
    assay <- choose_assay(x, assay.type)
    list(values = expression_matrix(x, assay, lazily = TRUE), assay = assay)
  }
  if (is_plain_list(arguments[["x"]])) {
    return(call_python(name, with_cohorts(arguments, read)))
  }
  part <- read(arguments[["x"]], arguments[["assay.type"]])
  arguments["assay.type"] <- list(part$assay)
  arguments$subset_row <- I(row_mask(part$values, arguments[["subset_row"]]))
  call_python(name, with_data(arguments, part$values))
}

# For the functions that measure modules of any kind in `x`.
call_on_modules <- function(name, arguments, as = "modules") {
  modules <- checked_modules(arguments[[as]])
  arguments[[as]] <- as_module_set(modules)
  read <- function(x, assay.type) {
    values <- module_values(modules, x, assay.type)
    list(values = values, genes = offered_genes(values, modules))
  }
  if (is_plain_list(arguments[["x"]])) {
    return(call_python(name, with_cohorts(arguments, read)))
  }
  part <- read(arguments[["x"]], arguments[["assay.type"]])
  arguments$assay.type <- NULL
  call_python(name, with_data(arguments, part$values, part$genes))
}

# For `scores` that are at hand, which need only the sample table of `x`. That
# may list more samples, or in another order.
with_samples <- function(arguments, scores) {
  read <- function(x, ...) list(values = samples_of(scores, x))
  if (is_plain_list(arguments[["x"]])) with_cohorts(arguments, read) else
    with_data(arguments, read(arguments[["x"]])$values)
}

# Puts the `values` in place of their container `x`, with all that it says of
# them, and converts the arguments that describe samples.
with_data <- function(arguments, values, genes = rownames(values),
                      sheet = sample_columns(arguments[["x"]])) {
  x <- arguments[["x"]]
  n <- ncol(values)
  for (name in intersect(sample_arguments, names(arguments))) {
    sheet <- c(sheet, formula_variables(arguments[[name]], names(sheet)))
    arguments[name] <- list(sample_argument(arguments[[name]], name, sheet, n))
  }
  sheet <- Filter(is_plain_column, sheet[lengths(sheet) == n])
  parts <- parts_of(x)
  preparation <- parts$notes[["prepare_counts"]]
  preparation[c("dropped", "library_sizes")] <- NULL
  sheet <- with_factors(list2DF(as.list(sheet), n))
  arguments$x <- typed("table",
    values = readable(values), genes = as_index(genes, nrow(values)),
    sheet = with_row_names(sheet, colnames(values)),
    record = parts$notes[["gradspca_study"]], layer = arguments[["assay.type"]],
    layers = lapply(stats::setNames(nm = names(parts$assays)), function(name) {
      function() expression_matrix(x, name)
    }),
    notes = list(
      prepare_counts = preparation,
      countsFromAbundance = parts$notes[["countsFromAbundance"]]
    )
  )
  arguments
}

# A delayed matrix is read a block of samples at a time.
readable <- function(x) {
  if (!is_delayed(x)) {
    return(x)
  }
  function(first, last) {
    with_quiet_na(expression_matrix(x[, first:last, drop = FALSE]))
  }
}

# As in lm(), a formula may also name vectors where it was written.
formula_variables <- function(formula, known) {
  if (inherits(formula, "formula")) {
    names <- setdiff(all.vars(formula), known)
    mget(names, environment(formula), ifnotfound = list(NULL), inherits = TRUE)
  }
}

# Python alone reads formulas and files, matches samples, and decides what is a
# number or a group.
sample_argument <- function(values, argument, sheet, n_samples) {
  if (inherits(values, "formula")) {
    return(deparse1(values))
  }
  if (length(values) == 0) {
    return(if (!is.null(values)) list())
  }
  if (is_by_cohort(values, n_samples)) {
    return(lapply(values, sample_argument, argument, list(), n_samples))
  }
  if (are_column_names(values, sheet, n_samples)) {
    # A matrix in one column, as from poly(), becomes several.
    known <- sheet[intersect(values, names(sheet))]
    if (all(vapply(known, is_plain_column, NA))) {
      values <- unname(values)
      return(if (length(values) == 1) path.expand(values) else I(values))
    }
    values <- named_columns(sheet, values, argument)
  }
  is_tested <- all(c("module", "trait", "p") %in% names(values))
  if (is_tested) values else with_factors(sample_frame(values, argument))
}

# Text and logicals get the levels that lm() would give them. Ids of very many
# cells would only be slow to sort.
with_factors <- function(frame) {
  frame[] <- lapply(frame, function(x) {
    is_ids <- is.character(x) && length(x) > 1e4 && !anyDuplicated(x)
    is_groups <- is.character(x) || is.logical(x) || is.factor(x)
    if (is_groups && !is_ids) factor(x) else x
  })
  frame
}

# A table of tests, which keeps its settings and warnings for the report.
by_module <- function(table) {
  modules <- as.character(if (nrow(table) > 0) rownames(table))
  named <- `rownames<-`(names_as_column(table, "module"), modules)
  structure(replace(named, 1, list(modules)), about = attr(table, "about"))
}
