# The parts of a SummarizedExperiment or an ExpressionSet.

is_expression_set <- function(x) methods::is(x, "ExpressionSet")

is_experiment <- function(x) {
  methods::is(x, "SummarizedExperiment") || is_expression_set(x)
}

# An object from an old release of Bioconductor cannot be subset as it is.
up_to_date <- function(x) BiocGenerics::updateObject(x, check = FALSE)

as_single_cell <- function(x, alternative) {
  require_package("SingleCellExperiment")
  if (!methods::is(x, "SummarizedExperiment")) {
    abort(
      "Expected a SingleCellExperiment, but got a ", class(x)[1], ". Use ",
      alternative, "()."
    )
  }
  if (methods::is(x, "SingleCellExperiment")) {
    return(x)
  }
  methods::as(up_to_date(x), "SingleCellExperiment")
}

assay_of <- function(x, assay.type) {
  if (is_expression_set(x)) {
    return(Biobase::assayDataElement(x, assay.type))
  }
  SummarizedExperiment::assay(x, assay.type)
}

# Blank for an assay without a name.
assay_names <- function(x) {
  if (is_expression_set(x)) {
    return(union("exprs", Biobase::assayDataElementNames(x)))
  }
  assays <- SummarizedExperiment::assays(x, withDimnames = FALSE)
  if (is.null(names(assays))) character(length(assays)) else names(assays)
}

sample_columns <- function(x) {
  if (is_expression_set(x)) {
    as.list(Biobase::pData(x))
  } else if (is_experiment(x)) {
    as.list(SummarizedExperiment::colData(x))
  }
}

# The assay's name, or its position if it has none.
choose_assay <- function(x, assay.type, preferred = "logcounts") {
  if (!is_experiment(x)) {
    return(assay.type)
  }
  names <- assay_names(x)
  if (is.null(assay.type)) {
    assay.type <- if (preferred %in% names) preferred else 1
  }
  choices <- if (is.numeric(assay.type)) seq_along(names) else names
  if (length(assay.type) != 1 || !assay.type %in% choices) {
    abort(
      "assay.type = ", deparse1(assay.type), " is not among the ",
      length(names), " assays. Choose from: ",
      toString(ifelse(nzchar(names), names, seq_along(names))), "."
    )
  }
  is_named <- is.numeric(assay.type) && nzchar(names[assay.type])
  if (is_named) names[assay.type] else assay.type
}
