#' Are the modules there in other samples?
#'
#' Tests whether each module is still a module in another cohort or on another
#' platform. It is `preserved` if its genes are more correlated than random
#' ones, most of them hold, they have not split in two, and its hubs have not
#' become its weakest members.
#'
#' The first is a test of their mean correlation, signed as their weights are.
#' It is compared with that of random genes that follow the new data's main
#' factor as much as they do, since such a factor makes any genes correlated.
#' The samples are not shuffled, so they may repeat a donor.
#'
#' Samples that the search has seen are left out, since the genes are correlated
#' there by choice. If there are no others, there is no test. The depth of
#' single cells is removed.
#'
#' @param modules Any that [module_scores()] takes.
#' @param x The new samples with all their genes, on a log scale: anything that
#'   [fit()] takes. Genes are matched by name.
#' @param ... Must be empty.
#' @param covariates What to remove from every gene of `x` first, as for
#'   [discover_modules()]. By default, those that the search
#'   removed. `list()` stands for none.
#' @param missing `"refuse"` or `"impute"`. By default, as the modules were
#'   found.
#' @param assay.type The assay. By default, the one that they were found in.
#' @param n_draws The number of random sets for each module. `p` is at least
#'   1 / (1 + this).
#' @param random_state Seeds the draws. R's own seed is not used.
#'
#' @return A data frame with a row for each `module`: its genes `present` and
#'   `absent`, where constant ones count as absent; their mean `correlation`;
#'   that `expected` of random genes; the `effect`, which is the difference;
#'   `z`, the effect in deviations of the draws; the one-sided `p`; and
#'   Benjamini and Hochberg's `q`. Then come `share_held`, the share of members
#'   that follow the rest more closely than 80% of other genes do, beyond
#'   chance; `cohesion`, the correlation between what drives its two most
#'   different parts, which is near 1 for one module; `hub_correlation`, that of
#'   the members' kME or weights with their kME here; `preserved`; and if it is
#'   not, the `reason`. The attribute `about` keeps the settings and warnings
#'   for [report()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' is_first <- seq_len(ncol(cells)) %% 2 == 1
#' preservation(discover_modules(cells[, is_first]), cells[, !is_first])
#' @export
preservation <- function(modules, x, ..., covariates = NULL, missing = NULL,
                         assay.type = NULL, n_draws = 999, random_state = 0) {
  by_module(call_on_modules("preservation", own_arguments()))
}
