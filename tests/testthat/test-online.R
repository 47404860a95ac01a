skip_unless_ready()

test_that("every solver finds the modules and says what it certifies", {
  for (solver in c("admm", "subgradient", "adam")) {
    found <- fit(values, 3, lambda = 0.5, solver = solver, tol = 0.02)
    expect_equal(found$objective, reference$objective, tolerance = 0.02)
    expect_gte(found$dual_bound, reference$objective)
  }
  found <- fit(values, 3, lambda = 0.5, mu = 100, deflate = TRUE)
  expect_equal(found$selected, reference$selected)
  expect_output(print(found), "certifies the sum of 3 one-component problems")
  found <- fit(values, 3, lambda = 0.5, tighten = TRUE)
  expect_output(print(found), "tightened")
})

test_that("a stream of any batch sizes gives the batch fit", {
  stream <- stream_of(OnlineFantopePCA(3, lambda = 0.5), list(1, 2:9, 10:50))
  stream <- update(stream, values[120:1, 51:60])
  found <- current_fit(stream)
  expect_equal(found$rotation, reference$rotation, tolerance = 1e-3)
  expect_true(found$converged)
  expect_equal(predict(stream, values), reference$x, tolerance = 1e-3)
  expect_output(print(stream), "60 samples of 120 genes")
  expect_output(print(found), "25 of 120 genes in 60 samples")
})

test_that("a saved stream goes on in a new process as if uninterrupted", {
  for (solver in c("auto", "subgradient", "mirror")) {
    stream <- OnlineFantopePCA(3, lambda = 0.5, solver = solver)
    stream <- stream_of(stream, split(1:50, 1:10))
    path <- tempfile(fileext = ".rds")
    saveRDS(list(stream, values[, 51:60]), path)
    expected <- current_fit(partial_fit(stream, values[, 51:60]))
    in_new_process(sprintf(
      "library(gradspca); saved <- readRDS('%1$s')
      saveRDS(current_fit(partial_fit(saved[[1]], saved[[2]])), '%1$s')", path
    ))
    expect_equal(readRDS(path)$rotation, expected$rotation)
  }
  expect_output(print(expected), "gives no certificate")
})

test_that("an update leaves the older object alone, as does a bad batch", {
  stream <- stream_of(OnlineFantopePCA(3, lambda = 0.5), list(1:30))
  before <- serialize(stream, NULL)
  partial_fit(stream, values[, 31])
  expect_error(partial_fit(stream, values[-3, ]), "'g3' is missing")
  expect_error(partial_fit(stream, rbind(values, new = 1)), "'new' was not in")
  expect_error(partial_fit(stream, replace(values, 2, NA)), "gene 'g2'")
  expect_identical(serialize(stream, NULL), before)
  expect_error(OnlineFantopePCA(2, beta = 1), "only solver \"mirror\"")
  expect_error(current_fit(OnlineFantopePCA(2)), "no data")
})
