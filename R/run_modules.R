#' Modules in a Seurat object or a SingleCellExperiment
#'
#' `runModules()` finds the modules of co-expressed genes, as
#' [discover_modules()] does, and stores them in the object. Each module's score
#' becomes a column of the cells' metadata, named M1, M2 and so on. So Seurat's
#' `FeaturePlot(x, "M1")` and scater's `plotUMAP(x, colour_by = "M1")` show it.
#'
#' `stored_modules()` gives the modules back, for [annotate()],
#' [model_traits()], [report()] and the rest. `store_modules()` puts modules in,
#' for example after you have labelled, selected or merged them.
#'
#' Storing modules replaces those of the same `name`, and removes their score
#' columns unless you have changed their values. Your own columns are never
#' overwritten. If one of them, or a gene, is already called M1, the scores are
#' stored as `gradspca_M1`, `gradspca_M2` and so on, with a warning.
#'
#' @inheritParams runSparsePCA
#' @inheritParams discover_modules
#' @param ... Further options of [discover_modules()]. Use
#'   `subset_row = VariableFeatures(x)` to search only the variable genes. All
#'   genes get a kME either way.
#' @param covariates Unwanted effects to remove, such as the batch, as for
#'   [discover_modules()].
#' @param name The name to store the modules under. Choose another to keep
#'   several results. With `"mine"`, the score columns are `mine_M1` and so on.
#' @param modules The result of [discover_modules()] or `stored_modules()`. It
#'   must have been found in the cells of `x`, or in more cells that include
#'   them. Cells and genes are matched by name.
#'
#' @return `stored_modules()` returns the modules, with the scores of the cells
#'   that `x` holds now. The other two return `x` with the score columns.
#'
#' A Seurat object also gets:
#' * the reduction `x[[name]]`, with the scores, and the genes' weights as its
#'   loadings;
#' * the whole result, with every gene's kME, as `Misc(x, "gradspca")[[name]]`.
#'
#' A SingleCellExperiment also gets:
#' * the scores as `reducedDim(x, name)`, with the attribute `percentVar`;
#' * two matrices of genes by modules in `rowData(x)`, by default
#'   `Modules_weights` and `Modules_kme`;
#' * the whole result as `metadata(x)$gradspca[[name]]`.
#'
#' @examplesIf is_ready("SingleCellExperiment")
#' cells <- runModules(myoblasts()[1:600, ], 3)
#' head(cells$M1)
#' modules <- relabel_modules(stored_modules(cells), c(M1 = "My name"))
#' cells <- store_modules(cells, drop_modules(modules, "M2"))
#' SummarizedExperiment::colData(cells)
#' @export
runModules <- function(x, n_modules = NULL, ..., # nolint: object_name_linter.
                       covariates = NULL, name = "Modules") {
  require_scalars(list(name = name))
  if (!is_seurat(x)) x <- as_single_cell(x, "discover_modules")
  given <- names(covariates)
  if (length(given) > 0 && identical(given, names(sample_columns(x)))) {
    # A second run of the same line must not remove the modules of the first.
    bare <- with_score_columns(x, name, matrix(0, ncol(x), 0), "")
    covariates <- covariates[names(sample_columns(bare))]
  }
  modules <- discover_modules(x, n_modules, ..., covariates = covariates)
  if (modules$n_modules == 0) {
    warning("Found no modules: ", modules$stopped, ".", call. = FALSE)
  }
  store_modules(x, modules, name)
}

#' @rdname runModules
#' @export
store_modules <- function(x, modules, name = "Modules") {
  require_scalars(list(name = name))
  require_result(modules, "gradspca_modules", "discover_modules")
  if (!is_seurat(x)) x <- as_single_cell(x, "module_scores")
  scores <- scores_of_cells(modules, x)
  if (is.null(scores)) {
    abort(
      "The modules have no scores for some of these cells, or their names ",
      "repeat. Store them in the cells that they were found in. To score ",
      "other cells, use predict(modules, x)."
    )
  }
  rows <- rows_of_genes(modules, x)
  x <- with_score_columns(x, name, scores, modules$study)
  if (!is_seurat(x)) {
    weights <- modules$weights[rows, , drop = FALSE]
    weights[is.na(rows) & !rownames(x) %in% rownames(modules$weights), ] <- 0
    parts <- list(weights = weights, kme = modules$kme[rows, , drop = FALSE])
    for (part in names(parts)) {
      SummarizedExperiment::rowData(x)[[paste0(name, "_", part)]] <-
        `rownames<-`(parts[[part]], rownames(x))
    }
  }
  with_reduction(x, name, modules,
    percentVar = 100 * modules$table$variance_explained, scores = scores
  )
}

#' @rdname runModules
#' @export
stored_modules <- function(x, name = "Modules") {
  require_scalars(list(name = name))
  modules <- stored_result(x, name)
  if (!is_modules(modules)) {
    abort(
      "x holds no modules under the name '", name, "'. Call runModules() ",
      "first, and keep what it returns, or pass the name that you gave it."
    )
  }
  scores <- stored_scores(x, name)
  if (!identical(ncol(scores), ncol(modules$scores))) {
    abort(
      "The reduced dimension '", name, "' held the modules' scores, but it is ",
      "gone or was replaced. Call runModules() again."
    )
  }
  scores <- matrix(scores, nrow(scores),
    dimnames = list(colnames(x), colnames(modules$scores))
  )
  modules$scores <- with_study(scores, study_record(modules$scores))
  modules
}
