#' How well modules come back in subsamples
#'
#' Finds the modules again in subsamples, with their own settings, and matches
#' each with the best. Subsamples overlap, so this shows how much a result owes
#' to single samples. Whether it holds in others is for [preservation()].
#'
#' @inheritParams preservation
#' @inheritParams stability
#' @inheritParams fit
#' @param x The samples that the modules were found in.
#' @param modules The result of [discover_modules()], or of [find_modules()],
#'   whose fit is repeated at the same penalty. Other modules are matched with
#'   those of a default search.
#' @param n_subsamples The number of searches. Each takes about as long as the
#'   first did.
#' @param covariates The values of those that the search removed, if its record
#'   lacks them.
#' @param random_state Seeds the subsamples. R's own seed is not used.
#'
#' @return A list of class `gradspca_module_stability`:
#' * `table`: for each `module`, its `size`, the mean `jaccard` index with its
#'   best match in a subsample, and the share of subsamples in which it is
#'   `recovered`, at 0.5 or more.
#' * `members`: for each `gene` of each `module`, the `frequency` with which it
#'   is in that best match.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' module_stability(cells, discover_modules(cells), n_subsamples = 3)
#' @export
module_stability <- function(x, modules, ..., n_subsamples = 20, share = 0.8,
                             blocks = NULL, covariates = NULL,
                             assay.type = NULL, n_jobs = NULL,
                             max_memory_gb = 4, device = "cpu",
                             progress = NULL, random_state = 0) {
  require_empty_dots(module_stability, ...)
  members <- as_members(modules)
  if (!is_modules(modules)) modules <- members
  options <- single_values(
    n_subsamples = n_subsamples, share = share, n_jobs = n_jobs,
    max_memory_gb = max_memory_gb, device = device, progress = progress,
    random_state = random_state
  )
  answer <- call_on_cohort(
    "module_stability", modules, x, assay.type,
    list(blocks = blocks, covariates = covariates), options
  )
  structure(class = "gradspca_module_stability", list(
    table = result_frame(answer),
    members = data.frame(
      gene = members$gene, module = members$module,
      frequency = as.vector(answer$frequency)
    )
  ))
}

#' @export
print.gradspca_module_stability <- function(x, ...) {
  print(x$table, digits = 2, row.names = FALSE)
  invisible(x)
}
