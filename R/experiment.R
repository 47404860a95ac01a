# What every function asks of a container: its assays and its sample table.

is_expression_set <- function(x) methods::is(x, "ExpressionSet")

is_experiment <- function(x) {
  methods::is(x, "SummarizedExperiment") || is_expression_set(x) ||
    inherits(x, converted_classes)
}

# A DGEList, an EList or a Seurat object as a SummarizedExperiment. Anything
# else stays as it is.
as_experiment <- function(x) {
  if (!inherits(x, converted_classes)) {
    return(x)
  }
  require_package("SummarizedExperiment")
  parts <- parts_of(x)
  names <- dimnames(parts$assays[[1]])
  SummarizedExperiment::SummarizedExperiment(parts$assays,
    rowData = named_rows(parts$genes, names[[1]]),
    colData = named_rows(parts$samples, names[[2]])
  )
}

named_rows <- function(table, names) {
  `rownames<-`(S4Vectors::DataFrame(table, check.names = FALSE), names)
}

# An object from an old release of Bioconductor cannot be subset as it is.
up_to_date <- function(x) BiocGenerics::updateObject(x, check = FALSE)

as_single_cell <- function(x, alternative) {
  require_package("SingleCellExperiment")
  x <- as_experiment(x)
  if (!methods::is(x, "SummarizedExperiment")) {
    abort(
      "Expected a SingleCellExperiment or a Seurat object, but got a ",
      class(x)[1], ". Use ", alternative, "()."
    )
  }
  if (methods::is(x, "SingleCellExperiment")) {
    return(x)
  }
  methods::as(up_to_date(x), "SingleCellExperiment")
}

assay_of <- function(x, assay.type) {
  if (methods::is(x, "SummarizedExperiment")) {
    return(SummarizedExperiment::assay(x, assay.type))
  }
  parts_of(x)$assays[[if (is.null(assay.type)) 1 else assay.type]]
}

# Blank for an assay without a name.
assay_names <- function(x) {
  assays <- parts_of(x)$assays
  if (is.null(names(assays))) character(length(assays)) else names(assays)
}

sample_columns <- function(x) as.list(parts_of(x)$samples)

# The assay's name, or its position if it has none.
choose_assay <- function(x, assay.type, preferred = "logcounts") {
  if (!is_experiment(x)) {
    return(assay.type)
  }
  names <- assay_names(x)
  # As with a matrix, an EList's values stand for any assay of log values, so a
  # result neither notes their name nor looks for its own among them.
  if (is_elist(x) && !any(assay.type %in% c("counts", names[-1]))) {
    return(NULL)
  }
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

# One that Python reads, as a SummarizedExperiment with an `assay` of that name.
data_set <- function(name, arguments, assay) {
  require_package("SummarizedExperiment")
  parts <- call_python(name, arguments)
  parts$genes[] <- lapply(parts$genes, as.character)
  dimnames(parts$values) <- list(rownames(parts$genes), rownames(parts$sheet))
  SummarizedExperiment::SummarizedExperiment(
    stats::setNames(list(parts$values), assay), metadata = parts$notes,
    rowData = named_rows(parts$genes, rownames(parts$genes)),
    colData = named_rows(parts$sheet, rownames(parts$sheet))
  )
}
