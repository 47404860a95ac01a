attempt <- "gradspca::fit(diag(3), 1)"

test_that("a missing Python gets the command that mends it", {
  output <- in_new_process(attempt, paste0("RETICULATE_PYTHON=", tempfile()))
  expect_match(output, "Python could not start.*Sys.setenv\\(RETICULATE_PYTHON")
})

test_that("a Python without the packages gets the pip command", {
  bare <- tempfile()
  system2(reticulate::py_exe(), c("-m", "venv", "--without-pip", bare))
  python <- paste0("RETICULATE_PYTHON=", file.path(bare, "bin", "python"))
  output <- in_new_process(attempt, c(python, "PYTHONPATH="))
  expect_match(output, "Python lacks .*-m pip install .*'scipy>=")
})

test_that("an installation without the Python sources says what to do", {
  expect_error(python_sources(tempdir()), "replace that file")
})
