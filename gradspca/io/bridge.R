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

# What Python reads in place of a class whose slots do not hold its values.
plain <- function(x) {
  if (type_of(x) == "environment") {
    as.list.environment(x, all.names = TRUE, sorted = TRUE)
  } else if (!isS4(x)) {
    x
  } else if (inherits(x, "Rle")) {
    S4Vectors::decode(x)
  } else if (inherits(x, "sparseMatrix")) {
    methods::as(methods::as(x, "CsparseMatrix"), "generalMatrix")
  } else if (inherits(x, c("Matrix", "Array", "LinearEmbeddingMatrix"))) {
    as.matrix(x)
  } else {
    x
  }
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
