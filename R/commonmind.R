#' Read or simulate the files of the CommonMind study
#'
#' `read_commonmind()` reads the schizophrenia cases and controls from your copy
#' of the CommonMind study. Expression and covariates are matched by sample id.
#' Samples with another diagnosis, or with none, are left out. The study is
#' controlled-access. The layout of its files was inferred from the scripts of
#' Qiu, Lei and Roeder, and this function has not been tried on the real files.
#'
#' `simulate_commonmind()` writes simulated files in the same layout, so that
#' you can try an analysis without access to the study. They have 279 controls,
#' 258 cases and 12 other samples. Each gene belongs to one of 35 correlated
#' modules, or to none. Six modules are strong, and two of these six are present
#' in one group only. Nothing in the simulation was learned from the real study,
#' so results on it say nothing about schizophrenia.
#'
#' @param folder The folder that contains the expression file and the covariate
#'   file, under their original names. The two files of WGCNA modules are read
#'   too if they are there. `simulate_commonmind()` creates the folder if
#'   necessary, and never overwrites a file.
#' @param ... Must be empty.
#' @param verbose Whether to print how many samples were kept and left out.
#' @param n_genes The number of genes to simulate, at least 500.
#' @param random_state The random seed. `set.seed()` has no effect on the
#'   simulation.
#'
#' @return `read_commonmind()` returns a SummarizedExperiment with the assay
#'   `residuals`.
#' * `colData` has the covariates. The diagnosis, `Dx`, is `Control` or `SCZ`.
#' * `rowData` has the columns `symbol`, `module_Control` and `module_SCZ`, if
#'   the module files are present.
#' * In the metadata, `simulated` is `TRUE` for simulated files, and `report`
#'   says how many samples were kept.
#'
#' `simulate_commonmind()` returns the true modules, as a data frame with one
#' row per `gene`.
#' * `module` is the gene's module, P1 to P35, or `"none"`.
#' * `strong` says whether that is one of the six strong modules.
#' * `present_in` is the group that has the module, or `"both"`.
#' * `explains` is the fraction of the gene's variance that its module explains.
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
