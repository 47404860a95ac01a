library(testthat)
library(gradspca)

test_check("gradspca")
