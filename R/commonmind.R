#' The CommonMind study's files, and a simulated stand-in
#'
#' `read_commonmind()` reads the cases and controls of the CommonMind study of
#' schizophrenia. Samples are matched by id, and those with another diagnosis or
#' none are left out. The study is controlled-access. The layout of its files is
#' inferred from the scripts of Qiu, Lei and Roeder, and no file was seen.
#'
#' `simulate_commonmind()` writes a stand-in in that layout, with 279 controls,
#' 258 cases and 12 others. Its genes follow one of 35 correlated factors, or
#' none. Six of these modules are strong, and two of those in one group only.
#' Nothing in it was learned from the study, so no result on it says anything
#' about schizophrenia.
#'
#' @param folder The folder with the expression and covariate files under their
#'   own names, and perhaps the two files of WGCNA modules. The simulator makes
#'   it if need be, and never replaces a file.
#' @param ... Must be empty.
#' @param verbose Say which samples were kept.
#' @param n_genes The number of genes, at least 500.
#' @param random_state The seed. R's own seed is not used.
#'
#' @return `read_commonmind()` gives a SummarizedExperiment with the assay
#'   `residuals`, and the covariates in its `colData`, where `Dx` is `Control`
#'   or `SCZ`. The module files give `symbol`, `module_Control` and `module_SCZ`
#'   in its `rowData`. Its metadata has `simulated`, which tells the stand-in,
#'   and the `report` of what was kept.
#'
#'   `simulate_commonmind()` gives the truth, as a data frame with a row for
#'   each `gene`: its `module`, whether that is `strong`, the groups that it is
#'   `present_in`, and the share of the gene's variance that it `explains`.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' folder <- tempfile()
#' truth <- simulate_commonmind(folder, n_genes = 1000)
#' read_commonmind(folder)
#' @export
read_commonmind <- function(folder, ..., verbose = TRUE) {
  require_scalars(own_arguments())
  study <- data_set(
    "datasets._commonmind.commonmind_table", list(folder = folder), "residuals"
  )
  if (verbose) message(S4Vectors::metadata(study)$report)
  study
}

#' @rdname read_commonmind
#' @export
simulate_commonmind <- function(folder, ..., n_genes = 16423,
                                random_state = 0) {
  truth <- call_python("datasets.simulate_commonmind", own_arguments())
  invisible(names_as_column(truth, "gene"))
}
