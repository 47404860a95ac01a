# Installs, into the first library, the R packages that the tests need and lack.

needed <- c(
  "BiocCheck", "edgeR", "ggplot2", "HDF5Array", "igraph", "IRkernel", "knitr",
  "lintr", "lme4", "Matrix", "remotes", "reticulate", "rmarkdown", "scater",
  "SeuratObject", "SingleCellExperiment", "testthat"
)
is_usable <- function(package) {
  nzchar(system.file(package = package)) &&
    (package != "reticulate" || utils::packageVersion(package) >= "1.41")
}

missing <- Filter(Negate(is_usable), needed)
if (length(missing) > 0) {
  options(repos = c(CRAN = "https://cloud.r-project.org"))
  if (!is_usable("BiocManager")) utils::install.packages("BiocManager")
  BiocManager::install(missing, update = FALSE, ask = FALSE, force = TRUE)
}
missing <- Filter(Negate(is_usable), needed)
if (length(missing) > 0) stop("Could not install: ", toString(missing))
