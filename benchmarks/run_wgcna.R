# Times WGCNA on one study: signed, with settings that find small modules.
# Usage: Rscript run_wgcna.R INPUT OUTPUT POWER BLOCK_SIZE
# OUTPUT gets seconds, peak kB, and each gene's module, which is 0 for none.

suppressPackageStartupMessages(library(WGCNA))
allowWGCNAThreads()

arguments <- commandArgs(trailingOnly = TRUE)
input <- file(arguments[1], "rb")
shape <- readBin(input, "integer", 2)
x <- matrix(readBin(input, "double", prod(shape)), shape[1], byrow = TRUE)
close(input)
seconds <- system.time(result <- blockwiseModules(x,
  power = as.integer(arguments[3]), maxBlockSize = as.integer(arguments[4]),
  networkType = "signed", deepSplit = 4, minModuleSize = 5, numericLabels = TRUE
))[["elapsed"]]
peak <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
writeBin(
  c(seconds, as.double(gsub("[^0-9]", "", peak)), unname(result$colors)),
  arguments[2]
)
