# Lints every R file of the project, and fails if anything is found.

files <- list.files(c("R", "tests", "benchmarks", "scripts"), "[.]R$",
  recursive = TRUE, full.names = TRUE
)
found <- Filter(length, lapply(files, lintr::lint))
for (lints in found) print(lints)
quit(status = length(found) > 0)
