#' Modules into a SingleCellExperiment or a Seurat object
#'
#' Searches as [discover_modules()] does, and stores the result where
#' `scater::plotReducedDim()` draws it and where subsetting keeps it in step.
#'
#' @inheritParams runSparsePCA
#' @inheritParams discover_modules
#' @param ... Options of [discover_modules()], such as `covariates`,
#'   `correlation` or `missing`.
#' @param name The name of the reduced dimension, and the prefix in `rowData`.
#'
#' @return The experiment.
#' * `reducedDim(x, name)` holds the scores, with the attribute `percentVar`.
#' * `rowData(x)` gains two matrices of genes by modules, by default
#'   `Modules_weights` and `Modules_kme`.
#' * `metadata(x)$gradspca[[name]]` is the whole result, for [enrich()] and the
#'   rest.
#'
#' A Seurat object gets the reduction `x[[name]]`, with the weights as its
#' loadings, and the whole result in `Misc(x, "gradspca")[[name]]`.
#'
#' @examplesIf is_ready("SingleCellExperiment")
#' cells <- runModules(myoblasts()[1:600, ], 3)
#' head(SingleCellExperiment::reducedDim(cells, "Modules"))
#' head(SummarizedExperiment::rowData(cells)$Modules_kme)
#' @export
runModules <- function(x, n_modules = NULL, ..., # nolint: object_name_linter.
                       name = "Modules") {
  require_scalars(list(name = name))
  if (!is_seurat(x)) x <- as_single_cell(x, "discover_modules")
  modules <- discover_modules(x, n_modules, ...)
  if (modules$n_modules == 0) {
    warning("Found no modules: ", modules$stopped, ".", call. = FALSE)
  }
  for (part in if (!is_seurat(x)) c("weights", "kme")) {
    SummarizedExperiment::rowData(x)[[paste0(name, "_", part)]] <-
      modules[[part]]
  }
  shares <- modules$table$variance_explained
  with_reduction(x, name, modules, percentVar = 100 * shares)
}
