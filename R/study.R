# The data and the options of fit(), checked, as Python takes them.

as_study <- function(x, given) {
  unknown <- setdiff(names(given), c("ncomponents", options_of(fit)))
  if (length(unknown) > 0) refuse_argument(unknown[1], options_of(fit))
  if (anyDuplicated(names(given))) {
    abort(names(given)[anyDuplicated(names(given))], " is given twice.")
  }
  read_study(x, given)
}

read_study <- function(x, given) {
  for_python <- !names(given) %in% c("assay.type", "subset_row")
  options <- do.call(single_values, given[for_python], quote = TRUE)
  assay.type <- choose_assay(x, given[["assay.type"]])
  values <- expression_matrix(x, assay.type, lazily = TRUE)
  mask <- row_mask(values, given[["subset_row"]])
  require_finite(values, which(mask), imputes(options),
    remedy = "Impute missing values with missing = \"impute\""
  )
  list(
    x = x, values = values, mask = mask, options = options,
    assay.type = assay.type
  )
}

# The further arguments go to the Python function of that name. Those that
# describe samples are `given`.
call_study <- function(name, study, ..., given = list()) {
  parts <- annotated(study$values, study$x, given)
  call_python("_fits:run_study", name, parts$data,
    mask = as.array(study$mask), by_sample = parts$by_sample,
    interactive = interactive(), options = c(study$options, ...)
  )
}

penalties <- function(values, argument) {
  if (!is.null(values) && (!is.numeric(values) || anyNA(values))) {
    abort(
      argument, " must be numbers that are not missing, but it is ",
      toString(deparse1(values), width = 40), "."
    )
  }
  if (!is.null(values)) as.array(as.double(values))
}
