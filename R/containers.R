# The parts of any container: `assays`, the first being the default, the tables
# `samples` and `genes`, and the `notes` that prepare_counts() leaves.
# edgeR's, limma's and Seurat's are read without SummarizedExperiment, which
# their users may lack.

is_elist <- function(x) inherits(x, c("EList", "EListRaw"))

is_seurat <- function(x) inherits(x, "Seurat")

converted_classes <- c("DGEList", "EList", "EListRaw", "Seurat")

parts_of <- function(x) {
  if (is_seurat(x)) {
    seurat_parts(x)
  } else if (is_elist(x)) {
    list_parts(x, c("E", "weights"), "targets")
  } else if (inherits(x, "DGEList")) {
    list_parts(x, c("counts", "offset", "weights"), "samples")
  } else if (is_expression_set(x)) {
    names <- union("exprs", Biobase::assayDataElementNames(x))
    list(
      assays = as.list(Biobase::assayData(x))[names], genes = Biobase::fData(x),
      samples = Biobase::pData(x), notes = Biobase::preproc(x)
    )
  } else if (is_experiment(x)) {
    list(
      assays = SummarizedExperiment::assays(x, withDimnames = FALSE),
      genes = SummarizedExperiment::rowData(x, use.names = FALSE),
      samples = SummarizedExperiment::colData(x), notes = S4Vectors::metadata(x)
    )
  } else {
    list(notes = attributes(x))
  }
}

list_parts <- function(x, assays, samples) {
  values <- as.matrix(x[[assays[1]]])
  others <- lapply(stats::setNames(nm = assays[-1]), function(name) {
    if (!is.null(x[[name]])) in_full(x[[name]], values)
  })
  main <- stats::setNames(list(values), assays[1])
  list(
    assays = c(main, Filter(length, others)),
    samples = table_of(x[[samples]], ncol(values)),
    genes = table_of(x[["genes"]], nrow(values))
  )
}

# One number for each sample may stand for its column, as in a CompressedMatrix.
in_full <- function(part, values) {
  if (is.matrix(part)) {
    part <- as.matrix(part)
  } else if (length(part) %in% c(1, ncol(values))) {
    part <- matrix(part, nrow(values), ncol(values), byrow = TRUE)
  }
  if (identical(dim(part), dim(values))) `dimnames<-`(part, dimnames(values))
}

table_of <- function(table, count) {
  if (NROW(table) == count) as.data.frame(table) else list2DF(nrow = count)
}

# Integration fills in each cell from its neighbours, which makes genes
# correlated, so the measured values are read.
seurat_assay <- function(x) {
  if (!startsWith(tolower(x@active.assay), "integrated")) {
    return(x@active.assay)
  }
  if (!"RNA" %in% names(x@assays)) {
    abort(
      "The active Seurat assay is '", x@active.assay, "', whose genes are ",
      "correlated by the integration itself, and there is no assay RNA. ",
      "Choose the measured values with DefaultAssay(), and give the batch as ",
      "a covariate."
    )
  }
  "RNA"
}

seurat_parts <- function(x) {
  name <- seurat_assay(x)
  assay <- x@assays[[name]]
  is_layered <- !is.null(attr(assay, "layers"))
  assays <- if (is_layered) joined_layers(assay) else
    list(data = assay@data, counts = assay@counts)
  # An integrated assay has no counts, and a layer may hold only some genes.
  assays <- Filter(function(values) prod(dim(values)) > 0, assays)
  if (length(assays) == 0) {
    abort(
      "The Seurat assay '", name, "' has neither data nor counts. ",
      "Choose another with DefaultAssay()."
    )
  }
  names <- dimnames(assays[[1]])
  genes <- attr(assay, if (is_layered) "meta.data" else "meta.features")
  if (!identical(names[[2]], rownames(x@meta.data))) {
    abort(
      "The Seurat assay '", name, "' does not hold the object's ",
      "cells, in their order. Keep those that it has with subset()."
    )
  }
  list(
    assays = Filter(function(layer) identical(dimnames(layer), names), assays),
    samples = x@meta.data, genes = table_of(genes, length(names[[1]]))
  )
}

# Seurat 5 keeps the names apart, in logical matrices with a column for a layer.
joined_layers <- function(assay) {
  layers <- assay@layers
  kinds <- c("data", "counts")
  kinds <- kinds[kinds %in% sub("[.].*", "", names(layers))]
  if (length(kinds) > 0 && !kinds[1] %in% names(layers)) {
    abort(
      "This Seurat object is split into the layers ", toString(names(layers)),
      ". Join them with JoinLayers()."
    )
  }
  lapply(stats::setNames(nm = intersect(kinds, names(layers))), function(name) {
    `dimnames<-`(layers[[name]], lapply(
      list(assay@features, assay@cells),
      function(map) rownames(map)[map@.Data[, match(name, colnames(map))]]
    ))
  })
}
