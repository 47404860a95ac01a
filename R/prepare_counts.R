#' Prepare raw counts for a fit
#'
#' Keeps the expressed genes, takes log2 counts per million as `edgeR::cpm()`
#' does, and regresses out covariates. Library sizes are totals over all genes.
#'
#' @param counts A SummarizedExperiment or ExpressionSet, or a dense or sparse
#'   matrix with genes in rows.
#' @param ... Must be empty.
#' @param covariates What to regress out: names of columns in `colData`, or a
#'   data frame or vector with a row for each sample. Numbers enter linearly;
#'   text and factors enter as groups. Each gene keeps its mean.
#' @param min_cpm,min_share A gene is kept if its counts per million exceed
#'   `min_cpm` in at least `min_share` of the samples.
#' @param prior_count What is added to a count, on average, before the
#'   logarithm.
#' @param assay.type The assay that holds the counts. By default `counts` if
#'   there is one, and otherwise the first.
#' @param verbose Whether to say what was kept.
#'
#' @return The kept genes. An experiment gains the assay `logcounts`, and the
#'   report in `metadata(x)$prepare_counts` (`preproc(x)` for an ExpressionSet).
#'   Otherwise a matrix, with the report in its attribute `prepare_counts`. The
#'   report lists the `dropped` genes and the settings.
#'
#' @examples
#' counts <- matrix(rpois(600, rep(c(0.1, 50, 200), 200)), 30)
#' values <- prepare_counts(counts, covariates = rep(c("a", "b"), 10))
#' attr(values, "prepare_counts")$dropped
#' @export
prepare_counts <- function(counts, ..., covariates = NULL, min_cpm = 1,
                           min_share = 0.5, prior_count = 2,
                           assay.type = NULL, verbose = TRUE) {
  require_empty_dots(prepare_counts, ...)
  settings <- list(
    min_cpm = min_cpm, min_share = min_share, prior_count = prior_count
  )
  do.call(require_scalars, c(settings, list(verbose = verbose)))
  assay.type <- choose_assay(counts, assay.type, "counts")
  raw <- expression_matrix(counts, assay.type)
  require_finite(raw)
  frame <- sample_frame(counts, covariates, "covariates")
  answer <- call_python("_data:prepare_counts", raw,
    design = design_matrix(frame), covariates = as.list(names(frame)),
    min_cpm = min_cpm, min_share = min_share, prior_count = prior_count
  )
  if (verbose) message(answer$report)
  kept <- as.vector(answer$kept)
  values <- answer$values
  dimnames(values) <- list(rownames(raw)[kept], colnames(raw))
  dropped <- if (is.null(rownames(raw))) which(!kept) else rownames(raw)[!kept]
  report <- c(list(dropped = dropped, covariates = names(frame)), settings)
  in_container(values, report, counts, kept)
}

in_container <- function(values, report, counts, kept) {
  if (!is_experiment(counts)) {
    return(structure(values, prepare_counts = report))
  }
  counts <- up_to_date(counts)[kept, ]
  if (is_expression_set(counts)) {
    counts <- Biobase::assayDataElementReplace(counts, "logcounts", values)
    Biobase::preproc(counts)$prepare_counts <- report
    return(counts)
  }
  SummarizedExperiment::assay(counts, "logcounts", withDimnames = FALSE) <-
    values
  S4Vectors::metadata(counts)$prepare_counts <- report
  counts
}

# Numbers as they are, and one indicator for each level of anything else.
design_matrix <- function(frame) {
  columns <- lapply(frame, function(column) {
    if (is.factor(column) || is.character(column)) {
      outer(as.character(column), unique(as.character(column)), "==") + 0
    } else {
      matrix(as.double(column), nrow(frame))
    }
  })
  if (length(columns) > 0) do.call(cbind, columns)
}
