# R installs only inst/, so the Python sources are copied from gradspca/. This
# runs while R installs the package, in the source folder, and needs no shell.
if (Sys.getenv("R_PACKAGE_NAME") == "gradspca") {
  local({
    sources <- list.files("gradspca", recursive = TRUE, full.names = TRUE)
    sources <- sources[!grepl("__pycache__", sources, fixed = TRUE)]
    targets <- file.path(Sys.getenv("R_PACKAGE_DIR"), "python", sources)
    lapply(dirname(targets), dir.create, showWarnings = FALSE, recursive = TRUE)
    stopifnot(length(sources) > 0, file.copy(sources, targets, TRUE))
  })
}
