# The R half of the rpy2 bridge.

# Closures, since rpy2 would evaluate a symbol that is passed to a builtin.
type_of <- function(x) tryCatch(typeof(x), error = function(error) "symbol")

attribute <- function(x, name) {
  found <- attr(x, name, exact = TRUE)
  if (!is.symbol(found)) found
}

bare <- function(x) {
  attributes(x) <- NULL
  if (is.character(x)) enc2utf8(x) else x
}

plain_matrix <- function(x) {
  if (methods::is(x, "sparseMatrix")) {
    methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix")
  } else if (isS4(x)) {
    as.matrix(x)
  } else {
    x
  }
}

plain_columns <- function(frame) {
  lapply(as.list(frame), function(column) {
    if (methods::is(column, "Rle")) S4Vectors::decode(column) else column
  })
}

take_apart <- function(x) {
  # An object from a file can arrive before its package is loaded.
  if (isS4(x)) requireNamespace(attr(class(x), "package"), quietly = TRUE)
  if (methods::is(x, "ExpressionSet")) {
    x <- SummarizedExperiment::makeSummarizedExperimentFromExpressionSet(x)
  }
  if (!methods::is(x, "SummarizedExperiment")) {
    is_matrix <- length(dim(x)) == 2
    return(
      if (is_matrix) list(matrix = plain_matrix(x)) else
        list(refused = class(x))
    )
  }
  is_single_cell <- methods::is(x, "SingleCellExperiment")
  assays <- SummarizedExperiment::assays(x, withDimnames = FALSE)
  reduced <- if (is_single_cell) SingleCellExperiment::reducedDims(x)
  list(
    assays = lapply(assays, plain_matrix),
    genes = rownames(x),
    samples = colnames(x),
    gene_columns = plain_columns(SummarizedExperiment::rowData(x)),
    sample_columns = plain_columns(SummarizedExperiment::colData(x)),
    reduced = lapply(reduced, plain_matrix),
    metadata = as.list(S4Vectors::metadata(x)),
    is_single_cell = is_single_cell
  )
}

vector_of <- function(values, storage, attributes) {
  `attributes<-`(as.vector(values, storage), attributes)
}

sparse <- function(values, rows, starts, shape) {
  Matrix::sparseMatrix(
    rows, p = starts, x = values, dims = shape, index1 = FALSE
  )
}

frame_of <- function(columns, count, names) {
  frame <- list2DF(columns, count)
  if (!is.null(names)) rownames(frame) <- make.unique(names)
  frame
}

put_together <- function(assays, genes, samples, gene_columns, sample_columns,
                         reduced, metadata, is_single_cell) {
  annotation <- function(columns, count) {
    frame <- S4Vectors::make_zero_col_DFrame(count)
    for (name in names(columns)) frame[[name]] <- columns[[name]]
    frame
  }
  x <- SummarizedExperiment::SummarizedExperiment(assays,
    rowData = annotation(gene_columns, nrow(assays[[1]])),
    colData = annotation(sample_columns, ncol(assays[[1]])),
    metadata = metadata
  )
  if (is_single_cell) {
    loadNamespace("SingleCellExperiment")
    x <- methods::as(x, "SingleCellExperiment")
    SingleCellExperiment::reducedDims(x) <- reduced
  }
  dimnames(x) <- list(genes, samples)
  x
}
