# Times WGCNA's consensus modules: signed, at power 12.
# Usage: Rscript run_consensus.R FOLDER DEEP_SPLIT SMALLEST OUTPUT
# FOLDER has a CSV of samples by genes for each cohort. OUTPUT there gets the
# seconds and then each gene's module, which is 0 for none.

suppressPackageStartupMessages(library(WGCNA))
allowWGCNAThreads()

arguments <- commandArgs(trailingOnly = TRUE)
setwd(arguments[1])
cohorts <- lapply(Sys.glob("*.csv"), function(file) {
  list(data = as.matrix(utils::read.csv(file)))
})
seconds <- system.time(result <- blockwiseConsensusModules(cohorts,
  power = 12, networkType = "signed", TOMType = "signed", verbose = 0,
  deepSplit = as.integer(arguments[2]), numericLabels = TRUE,
  minModuleSize = as.integer(arguments[3]), saveIndividualTOMs = FALSE,
  useDiskCache = FALSE
))[["elapsed"]]
writeLines(as.character(c(seconds, result$colors)), arguments[4])
