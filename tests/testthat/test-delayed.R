skip_unless_ready(c("DelayedArray", "HDF5Array", "Matrix"))

test_that("an HDF5 assay is read in blocks, and gives the fit in memory", {
  tall <- withr::with_seed(1, {
    signal <- rep(stats::rnorm(9000), each = 8)
    noise <- matrix(stats::rnorm(9000 * 1000), 1000)
    noise[1:8, ] <- noise[1:8, ] + 2 * signal
    noise
  })
  stored <- HDF5Array::writeHDF5Array(tall, withr::local_tempfile(), level = 0)
  largest <- 0
  watched <- DelayedArray::DelayedArray(methods::new(
    "DelayedUnaryIsoOpStack", seed = stored@seed,
    OPS = list(function(block) {
      largest <<- max(largest, length(block))
      block
    })
  ))
  result <- fit(experiment(logcounts = watched), 1, lambda = 0.5)
  expect_lt(largest, length(tall))
  expect_equal(result$selected, 1:8)
  expect_equal(result$x, fit(tall, 1, lambda = 0.5)$x)
  expect_equal(predict(result, stored), result$x)
})

test_that("a delayed matrix may be sparse, and serves resampling too", {
  positive <- pmax(values, 0)
  delayed <- DelayedArray::DelayedArray(Matrix::Matrix(positive, sparse = TRUE))
  expect_equal(
    fit(delayed, 2, lambda = 0.4, subset_row = 1:50)$rotation,
    fit(positive, 2, lambda = 0.4, subset_row = 1:50)$rotation,
    tolerance = 1e-6
  )
  expect_equal(
    stability(delayed, 2, lambda = 0.4, n_subsamples = 3),
    stability(positive, 2, lambda = 0.4, n_subsamples = 3)
  )
})

test_that("an integer NA in a delayed matrix is found", {
  counts <- matrix(seq_len(60) %% 7L, 6)
  counts[2, 9] <- NA
  expect_error(fit(DelayedArray::DelayedArray(counts), 1), "gene 2, sample 9")
})
