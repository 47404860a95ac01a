#' Single-cell RNA-seq of differentiating myoblasts
#'
#' The embedded example: log2(FPKM + 1), to two decimals, for the 2,500 most
#' variable protein-coding genes in 271 human skeletal myoblasts.
#'
#' @return A SummarizedExperiment with the assay `logcounts`, gene symbols as
#'   row names, and the columns `hours` and `medium` in its `colData`.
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
