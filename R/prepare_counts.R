#' Prepare raw counts for a fit
#'
#' Keeps the expressed genes, normalises, takes logarithms, and regresses out
#' covariates. Library sizes and TMM factors come from all genes, before the
#' filter. The tallies of HTSeq and STAR, such as `__no_feature`, are left out
#' of everything.
#'
#' @param counts A SummarizedExperiment (such as a DESeqDataSet or a
#'   SingleCellExperiment), DGEList, Seurat object or ExpressionSet, or a dense
#'   or sparse matrix with genes in rows.
#' @param ... Must be empty.
#' @param recipe `"bulk"` takes log2 counts per million, as `edgeR::cpm()` does.
#'   `"umi"` is for cells: it takes the natural `log1p()` of scaled counts, and
#'   a sparse matrix stays sparse. By default `"umi"` for 40 or more samples
#'   whose counts are few and often 0.
#' @param normalisation `"tmm"` for the factors of `edgeR::calcNormFactors()`,
#'   or `"total"` for each sample's total. By default the factors, offsets or
#'   lengths that the container has, and otherwise TMM for `"bulk"` and totals
#'   for `"umi"`.
#' @param size_factors What to divide the samples by instead, on any scale: the
#'   name of a column in `colData`, or a value for each sample. Names are
#'   matched.
#' @param covariates What to regress out, in the forms that [discover_modules()]
#'   takes. Each gene keeps its mean, and later tests adjust for them. For
#'   cells, give them to that function.
#' @param protect What must stay while the covariates go, such as the disease:
#'   in the same forms, or a design matrix. The values are then those of
#'   `limma::removeBatchEffect()` with that `design`.
#' @param blocks Each sample's donor, for later tests. By default, a column that
#'   is headed so.
#' @param samples A sample sheet, or its path. Its columns go with the result,
#'   so that any later call can name them.
#' @param min_cpm,min_share For `"bulk"`, a gene is kept if its counts per
#'   million exceed `min_cpm` (1) in at least `min_share` (0.5) of the samples.
#'   Unless that is given, so is a gene with about 10 reads in 3 samples and 5%
#'   of all.
#' @param prior_count For `"bulk"`, what is added to a count, on average, before
#'   the logarithm (2).
#' @param min_cells For `"umi"`, a gene is kept if at least so many cells (20),
#'   and `min_share` (0.02) of all, have a count of it.
#' @param target_sum For `"umi"`, what a cell's library size is scaled to. By
#'   default 10,000 for totals. Size factors are by default scaled to a mean of
#'   1, as in scuttle.
#' @param assay.type The assay that holds the counts. By default `counts` if
#'   there is one, and otherwise the first.
#' @param check_input Whether to refuse what looks like logarithms, or like a
#'   transposed matrix.
#' @param verbose Whether to say what was done.
#'
#' @return The kept genes. An experiment gains the assay `logcounts`, and the
#'   report in `metadata(x)$prepare_counts` (`preproc(x)` for an ExpressionSet).
#'   A Seurat object gives such a SummarizedExperiment. A matrix or a DGEList
#'   gives a matrix, with the report in its attribute `prepare_counts`. The
#'   report lists the `dropped` genes, the settings and the effective
#'   `library_sizes`. Beside it, `gradspca_study` is the record that later calls
#'   read. It survives subsetting, of a matrix if that has names.
#'
#' @examplesIf is_ready()
#' counts <- matrix(rpois(600, rep(c(0.1, 50, 200), 200)), 30)
#' values <- prepare_counts(counts,
#'   normalisation = "tmm", covariates = rep(c("a", "b"), 10),
#'   protect = rep(c("ill", "well"), each = 10)
#' )
#' attr(values, "prepare_counts")$dropped
#' @export
prepare_counts <- function(counts, ..., recipe = NULL, normalisation = NULL,
                           size_factors = NULL, covariates = NULL,
                           protect = NULL, blocks = NULL, samples = NULL,
                           min_cpm = NULL, min_share = NULL, prior_count = NULL,
                           min_cells = NULL, target_sum = NULL,
                           assay.type = NULL, check_input = TRUE,
                           verbose = TRUE) {
  arguments <- own_arguments()
  require_scalars(arguments["verbose"])
  if (is_seurat(counts) || is_elist(counts)) counts <- as_experiment(counts)
  assay.type <- choose_assay(counts, assay.type, "counts")
  raw <- expression_matrix(counts, assay.type)
  gives_matrix <- !is_experiment(counts) || inherits(counts, "DGEList")
  arguments[c("counts", "verbose")] <- NULL
  arguments[c("x", "assay.type", "keeps_sheet")] <-
    list(counts, assay.type, gives_matrix)
  sheet <- sample_columns(counts)
  if (is.null(size_factors)) sheet[stale_factors(counts)] <- NULL
  arguments <- with_data(arguments, raw, sheet = sheet)
  arguments$assay.type <- NULL
  answer <- call_python(adapter("prepare_assay"), arguments)
  if (verbose) message(answer$line)
  kept <- answer$kept
  values <- answer$values
  dimnames(values) <- list(rownames(raw)[kept], colnames(raw))
  report <- c(list(dropped = gene_labels(raw)[!kept]), answer$report)
  if (gives_matrix) {
    values <- structure(values, prepare_counts = report)
    return(with_study(values, answer$record))
  }
  notes <- list(prepare_counts = report, gradspca_study = answer$record)
  in_container(up_to_date(counts)[kept, ], values, notes, answer$columns)
}

in_container <- function(x, values, notes, columns) {
  for (name in names(columns)) x[[name]] <- columns[[name]]
  if (is_expression_set(x)) {
    x <- Biobase::assayDataElementReplace(x, "logcounts", values)
    Biobase::preproc(x)[names(notes)] <- notes
    return(x)
  }
  SummarizedExperiment::assay(x, "logcounts", withDimnames = FALSE) <- values
  S4Vectors::metadata(x)[names(notes)] <- notes
  x
}

# A sample table that was copied from the other package has its factors too.
stale_factors <- function(x) {
  has_size_factors <- "sizeFactor" %in% names(sample_columns(x))
  if (inherits(x, "DGEList")) "sizeFactor" else
    if (has_size_factors) "norm.factors"
}
