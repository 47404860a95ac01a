# Times WGCNA's consensus modules: signed, with settings that find small ones.
# Usage: Rscript run_consensus.R FOLDER
# FOLDER has a CSV of samples by genes for each cohort. It gets result.txt, with
# the seconds and then each gene's module, which is 0 for none.

suppressPackageStartupMessages(library(WGCNA))
allowWGCNAThreads()

setwd(commandArgs(trailingOnly = TRUE))
cohorts <- lapply(Sys.glob("*.csv"), function(file) {
  list(data = as.matrix(utils::read.csv(file)))
})
seconds <- system.time(result <- blockwiseConsensusModules(cohorts,
  power = 12, networkType = "signed", TOMType = "signed", deepSplit = 4,
  minModuleSize = 5, numericLabels = TRUE, saveIndividualTOMs = FALSE,
  useDiskCache = FALSE, verbose = 0
))[["elapsed"]]
writeLines(as.character(c(seconds, result$colors)), "result.txt")
