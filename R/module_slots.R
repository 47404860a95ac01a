# Where a Seurat object or a SingleCellExperiment holds modules, and how their
# cells and genes are matched with its own.

stored_result <- function(x, name) {
  notes <- if (is_seurat(x)) x@misc else parts_of(x)$notes
  notes[["gradspca"]][[name]]
}

# From the reduction, which follows the cells when they are renamed or subset.
# If that was dropped, as by DietSeurat(), from the result itself.
stored_scores <- function(x, name) {
  if (is_seurat(x) && name %in% names(x@reductions)) {
    scores <- SeuratObject::Embeddings(x, name)
    return(scores[match(colnames(x), rownames(scores)), , drop = FALSE])
  }
  is_reduced <- methods::is(x, "SingleCellExperiment") &&
    name %in% SingleCellExperiment::reducedDimNames(x)
  if (is_reduced) {
    return(unclass(as.matrix(SingleCellExperiment::reducedDim(x, name))))
  }
  result <- stored_result(x, name)
  if (is_modules(result)) scores_of_cells(result, x)
}

# NULL unless the modules have a score for every cell of `x`.
scores_of_cells <- function(modules, x) {
  scores <- without_study(modules$scores)
  rows <- matching_rows(rownames(scores), nrow(scores), colnames(x), ncol(x))
  if (!anyNA(rows)) `rownames<-`(scores[rows, , drop = FALSE], colnames(x))
}

rows_of_genes <- function(modules, x) {
  weights <- modules$weights
  genes <- if (is_seurat(x)) rownames(x[[seurat_assay(x)]]) else rownames(x)
  count <- if (is.null(genes)) nrow(x) else length(genes)
  rows <- matching_rows(rownames(weights), nrow(weights), genes, count)
  if (2 * sum(!is.na(rows)) < min(nrow(weights), count)) {
    abort(
      "Few of the modules' genes match those of x. They look like ",
      toString(utils::head(gene_labels(weights), 3)), ". Give x the same kind ",
      "of row names."
    )
  }
  rows
}

# By name, or by position where a side has no names. NA if that is unclear.
matching_rows <- function(known, n_known, wanted, n_wanted) {
  is_by_position <- is.null(known) || is.null(wanted) ||
    is_same_text(known, wanted)
  if (is_by_position) {
    return(if (n_known == n_wanted) seq_len(n_known) else rep(NA, n_wanted))
  }
  match(wanted, known, incomparables = known[duplicated(known)])
}

# Python decides which columns are ours, and what to call the new ones.
with_score_columns <- function(x, name, scores, study) {
  cells <- if (is_seurat(x)) x@meta.data else SummarizedExperiment::colData(x)
  genes <- if (is_seurat(x)) unlist(lapply(x@assays, rownames)) else rownames(x)
  is_like_module <- function(names) grepl("[MF][0-9]+$", names)
  places <- which(is_like_module(names(cells)))
  columns <- lapply(as.list(cells)[places], function(column) {
    if (is.double(column) && is_plain_column(column)) column else
      logical(nrow(cells))
  })
  plan <- call_python("data._score_columns.plan_columns", list(
    sheet = list2DF(columns, nrow(cells)), scores = I(unname(scores)),
    names = as.list(colnames(scores)), study = study,
    earlier = as_vector(unname(stored_scores(x, name))),
    key = if (name != "Modules") name,
    genes = as.list(unname(genes[is_like_module(genes)]))
  ))
  for (place in rev(places[plan[[2]]])) cells[[place]] <- NULL
  for (module in seq_len(ncol(scores))) {
    cells[[plan[[1]][[module]]]] <- unname(scores[, module])
  }
  if (is_seurat(x)) x@meta.data <- cells else
    SummarizedExperiment::colData(x) <- cells
  x
}
