skip_unless_ready(c("Biobase", "DelayedArray", "scater", "Matrix"))

test_that("every Bioconductor container gives the fit of the plain matrix", {
  plain <- experiment(logcounts = values)
  containers <- list(
    methods::as(plain, "RangedSummarizedExperiment"),
    SingleCellExperiment::SingleCellExperiment(list(logcounts = values)),
    Biobase::ExpressionSet(values),
    Matrix::Matrix(values),
    DelayedArray::DelayedArray(values)
  )
  for (x in containers) {
    expect_equal(fit(x, 3, lambda = 0.5)$rotation, reference$rotation)
  }
})

test_that("runSparsePCA fills the slot that scater draws", {
  cells <- SingleCellExperiment::SingleCellExperiment(list(logcounts = values))
  cells <- runSparsePCA(cells, 3, lambda = 0.5)[, 1:20]
  scores <- SingleCellExperiment::reducedDim(cells, "SPCA")
  percent <- 100 * reference$explained_variance_ratio
  expect_equal(attr(scores, "percentVar"), percent)
  expect_equal(attr(scores, "rotation"), reference$rotation)
  expect_equal(as.vector(scores[, 2]), unname(reference$x[1:20, 2]))
  expect_equal(
    scater::plotReducedDim(cells, "SPCA")$labels$x,
    sprintf("SPCA 1 (%.0f%%)", percent[1])
  )
})

test_that("the Expression Atlas file works as it is", {
  name <- "E-GEOD-78936-atlasExperimentSummary.Rdata"
  path <- file.path(Sys.getenv("GRADSPCA_DATA"), "cortex", name)
  skip_if_not(file.exists(path), "GRADSPCA_DATA holds no cortex study")
  study <- get(load(path))[[1]]
  expect_error(fit(study, 1, subset_row = 1:5, lambda = 0.1), "raw counts")
  prepared <- prepare_counts(study,
    covariates = "organism_part", verbose = FALSE
  )
  result <- fit(prepared[, prepared$disease == "schizophrenia"], lambda = 0.9)
  expect_true(result$converged)
  y_and_myelin <- c(RPS4Y1 = "ENSG00000129824", MOG = "ENSG00000204655")
  expect_true(all(y_and_myelin %in% result$selected))
})
