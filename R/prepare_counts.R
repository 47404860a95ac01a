#' Filter, normalise and log-transform raw counts
#'
#' Turns raw counts into log expression, ready for [discover_modules()] or
#' [fit()]. It drops weakly expressed genes, normalises for library size, takes
#' logarithms, and regresses out any covariates that you name. For bulk RNA-seq
#' the default result is TMM-normalised log2 counts per million (CPM), as from
#' edgeR.
#'
#' Library sizes and TMM factors are computed from all genes, before filtering.
#' The summary rows that HTSeq and STAR add, such as `__no_feature`, count
#' neither as genes nor towards the library sizes.
#'
#' @param counts The raw counts: a SummarizedExperiment (such as a DESeqDataSet
#'   or a SingleCellExperiment), DGEList, Seurat object or ExpressionSet, or a
#'   dense or sparse matrix with genes in rows.
#' @param ... Must be empty. The arguments after it must be named in full.
#' @param recipe `"bulk"` computes log2 CPM, as `edgeR::cpm()` does. `"umi"` is
#'   for single cells: it computes `log1p()` of the scaled counts, and keeps a
#'   sparse matrix sparse. By default `"umi"` is chosen if there are at least 40
#'   samples and the counts are low and often zero.
#' @param normalisation `"tmm"` uses the TMM factors of
#'   `edgeR::calcNormFactors()`, and `"total"` uses each sample's total count.
#'   By default, any normalisation factors, offsets or transcript lengths stored
#'   with the counts (by edgeR, DESeq2 or tximport) are used. If there are none,
#'   the default is TMM for `"bulk"` and totals for `"umi"`.
#' @param size_factors Your own size factors, to use instead of `normalisation`.
#'   Give the name of a column in `colData`, or one number per sample; a named
#'   vector is matched by sample name. They may be on any scale.
#' @param covariates Unwanted effects to regress out, such as batch. Give column
#'   names of the sample sheet, a formula such as `~ batch + age`, or the
#'   values, as for [discover_modules()]. Each gene keeps its mean, and later
#'   tests adjust for these covariates. For single cells, pass the covariates to
#'   [discover_modules()] instead.
#' @param protect Variables whose effects must be kept when the covariates are
#'   removed, such as the diagnosis. Give them in the same way as `covariates`,
#'   or as a design matrix. The result then equals that of
#'   `limma::removeBatchEffect()` with these variables as its `design`.
#' @param blocks The donor of each sample, if some donors gave several samples.
#'   It is recorded for later tests. By default a column of the sample sheet is
#'   used if it has repeated labels and a name such as `donor`, `patient` or
#'   `subject`.
#' @param samples A sample sheet, or its path. Its columns are stored with the
#'   result, so that later functions can refer to them by name.
#' @param min_cpm For `"bulk"`, a gene counts as expressed in a sample if its
#'   CPM is above this value. The default is 1.
#' @param min_share The fraction of samples in which a gene must be expressed to
#'   be kept. For `"bulk"` the default is 0.5, and 0 keeps every gene. If you
#'   leave it unset, a gene of a small group is kept too: one with about 10
#'   reads in at least 3 samples and at least 5% of the samples. For `"umi"`, it
#'   is the fraction of cells in which a gene must be detected, and the default
#'   is 0.02.
#' @param prior_count For `"bulk"`, the average count that is added before
#'   taking logarithms, as in edgeR. The default is 2.
#' @param min_cells For `"umi"`, the number of cells in which a gene must be
#'   detected, as well as meeting `min_share`. The default is 20.
#' @param target_sum For `"umi"`, the library size to which every cell is
#'   scaled. The default is 10,000 when normalising by totals. Size factors are
#'   by default scaled to a mean of 1 instead, as in scuttle.
#' @param assay.type The assay that contains the counts. The default is `counts`
#'   if there is one, and otherwise the first assay.
#' @param check_input Whether to refuse values that look log-transformed
#'   already, and a matrix that looks transposed.
#' @param verbose Whether to print a summary of what was done.
#'
#' @return The log expression of the kept genes, with a report of what was done.
#' * A SummarizedExperiment is returned with the new assay `logcounts`, and the
#'   report in `metadata(x)$prepare_counts`. A Seurat object is converted to
#'   such a SummarizedExperiment.
#' * An ExpressionSet is returned with the new assay `logcounts`, and the report
#'   in `preproc(x)$prepare_counts`.
#' * A matrix or a DGEList gives a matrix, with the report in its attribute
#'   `prepare_counts`.
#'
#' The report lists the `dropped` genes, the settings and the effective
#' `library_sizes`. Next to it, `gradspca_study` records the preparation for
#' later functions. This record is kept when you subset the result, provided
#' that a matrix has row and column names.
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
