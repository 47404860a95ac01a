# Writes one real benchmark, samples by genes, as two integers and then doubles.
# Usage: Rscript export_problem.R NAME OUTPUT [ATLAS_FILE]

packaged <- function(name, package) {
  store <- new.env()
  utils::data(list = name, package = package, envir = store)
  store[[name]]
}

leukemia <- function() {
  Biobase::exprs(packaged("ALL", "ALL"))
}

myoblasts <- function() {
  fpkm <- packaged("HSMM_expr_matrix", "HSMMSingleCell")
  log2(fpkm[rowSums(fpkm > 1) >= 10, ] + 1)
}

cortex <- function(atlas_file) {
  store <- new.env()
  load(atlas_file, envir = store)
  study <- store$experimentSummary[[1]]
  study <- study[, study$disease %in% c("schizophrenia", "normal")]
  counts <- SummarizedExperiment::assay(study)
  cpm <- sweep(counts, 2, colSums(counts), "/") * 1e6
  values <- log2(cpm[rowMeans(cpm > 1) >= 0.5, ] + 0.5)
  for (region in split(seq_len(ncol(values)), study$organism_part)) {
    values[, region] <- values[, region] - rowMeans(values[, region])
  }
  values[, study$disease == "schizophrenia"]
}

arguments <- commandArgs(trailingOnly = TRUE)
suppressPackageStartupMessages(library(SummarizedExperiment))
values <- switch(arguments[1],
  leukemia = leukemia(),
  myoblasts = myoblasts(),
  cortex = cortex(arguments[3])
)
output <- file(arguments[2], "wb")
writeBin(rev(dim(values)), output)
writeBin(as.double(values), output)
close(output)
