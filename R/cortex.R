#' Example data: bulk RNA-seq of post-mortem human cortex
#'
#' Loads the raw counts of 82 samples from people with schizophrenia, people
#' with bipolar disorder, and controls. This is an open study, not CommonMind.
#' It is downloaded on first use and then cached. If the environment variable
#' `GRADSPCA_DATA` names a folder whose subfolder `cortex` has the file, that
#' copy is read instead.
#'
#' @param ... Must be empty.
#' @param url Another address from which to download the file, instead of
#'   Expression Atlas.
#' @param cache The folder in which to keep the download. The default is your
#'   user cache folder, which the Python package uses too.
#'
#' @return A RangedSummarizedExperiment with the assay `counts`, and genes named
#'   by Ensembl id. Its `colData` has the columns `disease` and `organism_part`.
#'   Its `rowData` has a column `symbol` if the file `cortex/genes.tsv.gz`
#'   exists under `GRADSPCA_DATA`.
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
