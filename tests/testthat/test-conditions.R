skip_unless_ready("Matrix")

test_that("every kind of NA is named and counted", {
  whole <- `storage.mode<-`(round(values), "integer")
  sparse <- Matrix::Matrix(values, sparse = TRUE)
  for (data in list(values, whole, values > 0, sparse)) {
    data[3, 7] <- data[90, 2] <- NA
    expect_error(fit(data), "2 missing .* gene 'g3', sample 's7'")
  }
  values[5, 2] <- Inf
  expect_error(fit(unname(values)), "Inf for gene 5, sample 2")
})

test_that("errors use R's argument names", {
  expect_error(fit(values, 0), "^ncomponents must be a whole number")
  expect_error(fit(values, 2.5), "ncomponents .* 2.5")
  expect_error(fit(values, 121), "ncomponents is 121")
  expect_error(fit(values, lambda = -1), "^lambda must be .* -1")
  expect_error(fit(values, lambda = NaN), "^lambda must be .* NaN")
  expect_error(fit(values, lambda = c(0.1, 0.2)), "single value")
  expect_error(fit(values, lambda = 0.5, nselected = 9), "lambda or nselected")
  expect_error(fit(values, solver = "pgg"), "one of auto, ppg")
  expect_error(fit(values, scale = NA), "^scale must be")
  expect_error(fit(values, scale = "no"), "TRUE or FALSE")
  expect_error(fit(values, lam = 0.5), "Unknown argument 'lam'.* lambda")
  expect_error(fit(values, 3, 0.5), "without a name")
  expect_error(fit(values, subset_row = "g0"), "'g0' is missing")
  expect_error(fit(values, subset_row = 121), "positions from 1 to 120")
  expect_error(fit(experiment(a = values), assay.type = "b"), "Choose from: a")
  expect_error(fit(values[, 1, drop = FALSE]), "at least 2 samples")
  expect_error(fit(data.frame(gene = "a", s = 1)), "Column 'gene'")
  expect_error(fit(values, device = "cuda:99"), "CUDA devices|needs torch")
})

test_that("warnings arrive as R warnings, once, counting from 1", {
  expect_warning(
    found <- fit(rbind(flat = 1, values), 3, lambda = 0.5),
    "1 constant gene, .* gene 'flat'\\."
  )
  expect_warning(fit(rbind(1, unname(values)), 3, lambda = 0.5), "gene 1\\.")
  expect_equal(found$rotation[-1, ], reference$rotation)
  expect_warning(fit(values, 3, lambda = 1), "^lambda = 1 is at or above")
  expect_warning(fit(values[, 1:2], 1, lambda = 0.5), "1 or -1")
  expect_error(
    fit(round(20 * exp(values / 4)), 3, lambda = 0.5),
    "gradspca::prepare_counts"
  )
  expect_warning(
    found <- fit(values, 3, lambda = 0.3, max_iter = 2),
    "max_iter = 2 with gap"
  )
  expect_false(found$converged)
})
