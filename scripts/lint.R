# Lints every R file of the project, and fails if anything is found.

folders <- c("R", "tests", "benchmarks", "scripts", "gradspca", "vignettes")
files <- list.files(folders, "[.]R(md)?$", recursive = TRUE, full.names = TRUE)
found <- Filter(length, lapply(files, lintr::lint))
for (lints in found) print(lints)
quit(status = length(found) > 0)
