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
  modules <- checked_modules(modules)
  result <- call_on_modules("module_stability", own_arguments())
  members <- as_members(modules)
  genes <- data.frame(
    gene = members$gene, module = members$module,
    frequency = result$members$frequency
  )
  genes$symbol <- members[["symbol"]]
  structure(class = "gradspca_module_stability", list(
    table = by_module(result$table), members = genes
  ))
}

#' @export
print.gradspca_module_stability <- function(x, ...) {
  print(x$table, digits = 2, row.names = FALSE)
  invisible(x)
}
