#' An open RNA-seq study of post-mortem cortex
#'
#' Raw counts of 82 samples in schizophrenia, bipolar disorder and controls.
#' This is not the CommonMind study. It is read from the folder `cortex` under
#' the environment variable `GRADSPCA_DATA` if it is there, and otherwise
#' downloaded once.
#'
#' @param ... Must be empty.
#' @param url A mirror of the file, instead of Expression Atlas.
#' @param cache The folder that keeps the download. By default the user's cache,
#'   which the Python package shares.
#'
#' @return A RangedSummarizedExperiment of `counts` by Ensembl id, with
#'   `disease` and `organism_part` in its `colData`. Its `rowData` has a
#'   `symbol` if `cortex/genes.tsv.gz` stands under `GRADSPCA_DATA`.
#'
#' @source Hu et al. (2016), GEO GSE78936, as processed by EMBL-EBI Expression
#'   Atlas (E-GEOD-78936), under CC BY 4.0.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' # Without a local copy this would download the study.
#' if (dir.exists(file.path(Sys.getenv("GRADSPCA_DATA"), "cortex"))) cortex()
#' @export
cortex <- function(..., url = NULL, cache = NULL) {
  require_package("SummarizedExperiment")
  found <- call_python("datasets._cortex.cortex_parts", own_arguments())
  names(found) <- c("path", "genes", "credit")
  objects <- new.env()
  refuse <- function(condition) {
    abort(found$path, " is not a whole R data file. Delete it, and try again.")
  }
  tryCatch(load(found$path, objects), error = refuse, warning = refuse)
  study <- up_to_date(objects$experimentSummary[[1]])
  S4Vectors::metadata(study)$credit <- found$credit
  if (!is.null(found$genes)) {
    SummarizedExperiment::rowData(study)$symbol <-
      found$genes$symbol[match(rownames(study), rownames(found$genes))]
  }
  study
}
