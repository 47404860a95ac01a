skip_unless_ready("Matrix")

test_that("related modules become one, which scores and saves like any", {
  set.seed(1)
  factors <- matrix(rnorm(900), 3)
  factors[2, ] <- 0.8 * factors[1, ] + 0.6 * factors[2, ]
  x <- matrix(rnorm(400 * 300), 400, dimnames = list(paste0("g", 1:400), NULL))
  x[1:65, ] <- x[1:65, ] + 2 * factors[rep(1:3, c(30, 20, 15)), ]
  modules <- discover_modules(x)
  expect_setequal(modules$table$family, c("F1", "F2"))
  merged <- merge_modules(modules)
  expect_equal(lengths(merged$genes), c(F1 = 50, F2 = 15))
  expect_equal(predict(merged, x), merged$scores, ignore_attr = TRUE)
  path <- save_modules(merged, tempfile(fileext = ".zip"))
  expect_identical(load_modules(path)$genes, merged$genes)
})
