skip_unless_ready(c("edgeR", "limma", "Matrix"))

set.seed(2)
means <- outer(c(rep(0.2, 10), runif(40, 50, 9e4)), runif(24, 0.5, 2))
counts <- matrix(rpois(1200, means), 50,
  dimnames = list(paste0("g", 1:50), paste0("s", 1:24))
)
traits <- data.frame(
  age = runif(24, 20, 80), batch = c("a", "b", "c"),
  row.names = colnames(counts)
)
kept <- rowMeans(edgeR::cpm(counts) > 1) >= 0.5
scaled <- edgeR::calcNormFactors(edgeR::DGEList(counts))
logged <- edgeR::cpm(scaled, log = TRUE)[kept, ]

test_that("the filter and the logarithm are edgeR's", {
  expect_message(found <- prepare_counts(counts), "Kept 40 of 50 genes")
  expect_equal(found, logged, ignore_attr = "prepare_counts")
  expect_equal(attr(found, "prepare_counts")$dropped, names(which(!kept)))
})

test_that("covariates go as with limma, up to each gene's mean", {
  expected <- limma::removeBatchEffect(logged, traits$batch,
    covariates = traits$age
  )
  expected <- expected - rowMeans(expected) + rowMeans(logged)
  found <- prepare_counts(counts, covariates = traits[24:1, ], verbose = FALSE)
  expect_equal(found, expected, ignore_attr = "prepare_counts")

  study <- experiment(counts = Matrix::Matrix(counts, sparse = TRUE))
  SummarizedExperiment::colData(study) <- S4Vectors::DataFrame(traits)
  study <- prepare_counts(study, covariates = names(traits), verbose = FALSE)
  expect_equal(SummarizedExperiment::assay(study, "logcounts"), expected)
  expect_equal(SummarizedExperiment::assayNames(study)[1], "counts")
})

test_that("bad counts and covariates are refused by place", {
  expect_error(prepare_counts(counts, covariates = "age"), "is not at hand")
  expect_error(prepare_counts(counts, covariates = 1:3), "3 rows")
  expect_error(prepare_counts(counts, covariates = traits[-1, ]), "'s1'")
  traits$batch[2] <- NA
  expect_error(prepare_counts(counts, covariates = traits), "'batch', .*'s2'")
  counts[4, 2] <- -1
  expect_error(prepare_counts(counts), "gene 'g4', sample 's2' has -1")
})
