#' Example data: single-cell RNA-seq of differentiating myoblasts
#'
#' Loads 271 human skeletal myoblasts, with their 2,500 most variable
#' protein-coding genes. The values are log2(FPKM + 1), rounded to two decimals,
#' so they can go straight to [discover_modules()] or [fit()]. The data comes
#' with the package.
#'
#' @return A SummarizedExperiment with the assay `logcounts`, and gene symbols
#'   as row names. Its `colData` has the `hours` since the switch to
#'   differentiation medium, and the `medium`.
#'
#' @source Trapnell et al. (2014), Nature Biotechnology 32, 381-386. Derived
#'   from the Bioconductor package HSMMSingleCell by Cole Trapnell, under the
#'   Artistic-2.0 licence.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' myoblasts()
#' @export
myoblasts <- function() {
  data_set("datasets._myoblasts.myoblast_table", list(), "logcounts")
}
