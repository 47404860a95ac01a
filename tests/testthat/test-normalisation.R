skip_unless_ready(c("edgeR", "limma", "Matrix"))

set.seed(5)
depths <- exp(runif(18, -1, 1))
counts <- matrix(rnbinom(300 * 18, mu = outer(2^runif(300, -6, 11), depths), 5),
  300,
  dimnames = list(paste0("g", 1:300), paste0("s", 1:18))
)
counts[1:30, 1:6] <- counts[1:30, 1:6] * 20
traits <- data.frame(
  batch = rep(c("a", "b", "c"), c(3, 6, 9)), lane = rep(c("x", "y", "y"), 6),
  age = runif(18, 20, 80), disease = rep(c("ill", "well"), 9),
  dose = runif(18), row.names = colnames(counts)
)
prepared <- function(...) prepare_counts(..., verbose = FALSE)
report <- function(x) attr(x, "prepare_counts")
logcounts <- function(x) SummarizedExperiment::assay(x, "logcounts")
# The filter has tests of its own.
expect_values <- function(found, expected) {
  testthat::expect_gt(nrow(found), 100)
  testthat::expect_equal(found, expected[rownames(found), ],
    ignore_attr = "prepare_counts", tolerance = 1e-11
  )
}
as_in_edger <- function(y, ...) edgeR::cpm(y, ..., log = TRUE)
with_tmm <- function(y) as_in_edger(edgeR::calcNormFactors(edgeR::DGEList(y)))
with_columns <- function(x, ...) {
  SummarizedExperiment::colData(x) <-
    S4Vectors::DataFrame(..., row.names = colnames(x))
  x
}

test_that("TMM is edgeR's, from all genes", {
  y <- edgeR::calcNormFactors(edgeR::DGEList(counts))
  expect_message(found <- prepare_counts(counts), "Normalised by TMM")
  expect_equal(
    rownames(prepared(counts, normalisation = "TMM", min_share = 0.5)),
    names(which(rowMeans(edgeR::cpm(y) > 1) >= 0.5))
  )
  expect_values(found, as_in_edger(y))
  expect_lt(nrow(found), nrow(counts))
})

test_that("TMM is edgeR's with ties, zeros and degenerate samples", {
  set.seed(6)
  drawn <- lapply(1:60, function(i) {
    shape <- c(sample(c(3, 10, 50, 400), 1), sample(c(2, 3, 8), 1))
    mean <- sample(c(0.05, 0.5, 3, 100), 1)
    x <- matrix(rpois(prod(shape), mean * rexp(shape[1])), shape[1])
    x[cbind(sample(shape[1], shape[2], TRUE), seq_len(shape[2]))] <- 1
    x
  })
  special <- list(
    diag(4), cbind(1:9, 2 * (1:9), 1:9), cbind(1, c(rep(1, 9), 100)),
    counts[, 1, drop = FALSE], counts[8, , drop = FALSE] + 1, counts * 0.37
  )
  for (x in c(drawn, special)) {
    found <- prepared(x, normalisation = "tmm", min_share = 0)
    expect_equal(report(found)$library_sizes / unname(colSums(x)),
      unname(suppressWarnings(edgeR::calcNormFactors(x))),
      tolerance = 1e-11
    )
  }
})

test_that("a DGEList brings its factors, library sizes, offsets and samples", {
  y <- edgeR::DGEList(counts, samples = traits)[-(1:20), ]
  scaled <- edgeR::calcNormFactors(y)
  expect_values(prepared(scaled), as_in_edger(scaled))
  expect_values(prepared(y), as_in_edger(scaled))
  expect_values(
    prepared(scaled, normalisation = "total"), as_in_edger(y$counts)
  )
  expect_values(
    prepared(y, covariates = "batch"), prepared(y, covariates = traits$batch)
  )
  y <- edgeR::scaleOffset(y, matrix(rnorm(280 * 18, sd = 0.3), 280))
  expect_values(prepared(y), as_in_edger(y))
  expect_error(prepared(y, recipe = "umi"), "'offset' has one for each gene")
  expect_values(prepared(y, normalisation = "tmm"), as_in_edger(y))
  expected <- as_in_edger(y)
  y$offset <- y$offset - 10
  expect_values(prepared(y), expected)
})

test_that("tximeta's lengths give the offsets that edgeR would use", {
  lengths <- matrix(runif(length(counts), 500, 2000), nrow(counts),
    dimnames = dimnames(counts)
  )
  relative <- lengths / exp(rowMeans(log(lengths)))
  corrected <- counts / relative
  sizes <- edgeR::calcNormFactors(corrected) * colSums(corrected)
  y <- edgeR::scaleOffset(edgeR::DGEList(counts), log(t(t(relative) * sizes)))
  found <- prepared(experiment(counts = counts, length = lengths))
  expect_values(logcounts(found), as_in_edger(y))
})

test_that("size factors come from the user or the container", {
  factors <- stats::setNames(depths, colnames(counts))
  sizes <- factors * exp(mean(log(colSums(counts) / factors)))
  expected <- as_in_edger(counts, lib.size = sizes)
  expect_values(prepared(counts, size_factors = rev(7 * factors)), expected)
  study <- with_columns(experiment(counts = counts, tpm = counts + 0),
    sizeFactor = depths, other = 1:18
  )
  expect_values(logcounts(prepared(study)), expected)
  expect_values(
    logcounts(prepared(study, size_factors = "other")),
    prepared(counts, size_factors = 1:18)
  )
  found <- prepared(study, assay.type = "tpm")
  expect_values(logcounts(found), with_tmm(counts))
  study$sizeFactor[3] <- NA
  expect_error(prepared(study), "'sizeFactor' must hold .* sample 's3'")
})

test_that("DESeq2's normalised counts are under the logarithm", {
  # Loading it takes longer than all the rest of this file.
  skip_if(Sys.getenv("GRADSPCA_DATA") == "", "Only with the slow tests")
  oracle <- "DESeq2"
  skip_if_not_installed(oracle)
  # It is too large to suggest, since a check then insists on it.
  deseq2 <- suppressMessages(loadNamespace(oracle))
  study <- suppressMessages(deseq2$DESeqDataSetFromMatrix(counts, traits, ~1))
  lengths <- matrix(runif(length(counts), 0.5, 2), 300)
  for (study in list(
    BiocGenerics::estimateSizeFactors(study),
    BiocGenerics::estimateSizeFactors(study, normMatrix = lengths, quiet = TRUE)
  )) {
    found <- prepared(study, prior_count = 1e-12)
    normalised <- BiocGenerics::counts(found, normalized = TRUE)
    ratios <- (2^logcounts(found) / normalised)[normalised > 0]
    expect_equal(min(ratios), max(ratios))
  }
})

test_that("a protected design gives limma's values", {
  logged <- with_tmm(counts)
  design <- model.matrix(~ disease + dose, `rownames<-`(traits, NULL))
  expected <- limma::removeBatchEffect(logged, traits$batch, traits$lane,
    design = design
  )
  removed <- traits[c("batch", "lane")]
  for (protect in list(traits[18:1, c("disease", "dose")], design)) {
    expect_values(
      prepared(counts, covariates = removed, protect = protect), expected
    )
  }
  # Later releases of limma centre a number, which moves each gene's mean.
  traits$age <- traits$age - mean(traits$age)
  study <- with_columns(experiment(counts = counts), traits)
  found <- prepared(study,
    covariates = c("batch", "age"), protect = ~ disease * dose
  )
  expect_values(logcounts(found), limma::removeBatchEffect(logged, traits$batch,
    covariates = traits$age, design = model.matrix(~ disease * dose, traits)
  ))
  study$day <- as.Date("2020-01-01") + traits$age
  expect_values(
    logcounts(prepared(study, covariates = "day", protect = ~1)),
    limma::removeBatchEffect(logged, covariates = traits$age)
  )
  study$site <- study$batch == "a"
  expect_error(
    prepared(study, covariates = c("age", "batch"), protect = "site"),
    "^'batch' in covariates is confounded"
  )
})

test_that("UMI counts stay sparse, and are scuttle's in another base", {
  cells <- Matrix::Matrix(counts, sparse = TRUE)
  kept <- rowSums(counts > 0) >= 12
  found <- prepared(cells, recipe = "umi", min_cells = 12)
  expect_s4_class(found, "dgCMatrix")
  expected <- log1p(1e4 * prop.table(counts, 2))[kept, ]
  expect_values(as.matrix(found), expected)
  expect_values(prepared(counts, recipe = "umi", min_cells = 12), expected)
  expect_equal(report(found)$dropped, names(which(!kept)))

  skip_if_not_installed("scuttle")
  cells <- SingleCellExperiment::SingleCellExperiment(list(counts = cells))
  cells$sizeFactor <- depths
  found <- prepared(cells, recipe = "umi", min_cells = 12)
  expected <- logcounts(scuttle::logNormCounts(cells))[kept, ]
  expect_values(logcounts(found), expected * log(2))
})

test_that("a counter's tallies are no genes", {
  tallied <- rbind(counts, `__no_feature` = 1e6, N_unmapped = 1:18 * 1e5)
  expect_warning(found <- prepared(tallied), "__no_feature, N_unmapped")
  expect_values(found, with_tmm(counts))
  expect_warning(found <- prepared(edgeR::DGEList(tallied)), "N_unmapped")
  expect_values(found, with_tmm(counts))
})

test_that("what was prepared before is not taken for raw", {
  study <- prepared(experiment(counts = counts))
  expect_values(logcounts(prepared(study)), with_tmm(counts[rownames(study), ]))
  expect_error(prepared(study, assay.type = "logcounts"), "logarithms")
  voomed <- limma::voom(counts + 5)
  expect_error(prepared(voomed), "logarithms")
})
