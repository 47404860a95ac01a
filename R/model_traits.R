#' Models of module scores on traits
#'
#' Each trait has its own model, `lm(score ~ trait + covariates)`. With blocks,
#' it also has a random intercept for each, as in `(1 | donor)`, and the cells
#' of one donor and condition count as their mean. The errors allow unequal
#' variances. A number gives a slope, and anything else the difference of each
#' level from the reference. Samples that lack a value are left out of the
#' models that need it.
#'
#' What the preparation or the search removed is adjusted for without being
#' named again, and their blocks are used. `traits`, `covariates` and `blocks`
#' each take names of columns, a formula, the path of a sample sheet, or the
#' values. Rows are matched by their names, or by a column that holds the
#' samples' names.
#'
#' `associate_traits()` makes one test for each module and trait, in the same
#' model. Of more than two groups, each is compared with the mean of all, and
#' Simes's rule makes one p-value of those.
#'
#' @param scores The result of [discover_modules()] or [module_scores()], or the
#'   scores `x` of a fit. With `x`, any modules.
#' @param traits What to test. Of a table, every column that is no covariate and
#'   no block. The terms of a formula are each adjusted for the others.
#' @param ... Must be empty.
#' @param x What to score the modules in. Its `colData` has the columns that are
#'   named.
#' @param samples A sample sheet with such columns, or its path. A table of
#'   `traits` serves as one.
#' @param covariates What else to adjust for, taken as by [discover_modules()].
#'   A trait that is also among the values is adjusted for the others.
#' @param reference The level to compare the others with, or such levels named
#'   by trait. By default a factor's first, as in [lm()].
#' @param blocks Each sample's donor. By default the recorded blocks, or else a
#'   column that is headed as donors, such as `patient`. `list()` says that the
#'   samples are independent.
#' @param confidence That of the intervals.
#'
#' @return A data frame with a row for each `module`, `trait` and `level`, by
#'   rising `p`: the `reference`; the `n` samples used, of which `n_level` have
#'   the level; the `estimate` in units of the score, with its `se`, `df` and
#'   the interval from `lower` to `upper`; the partial correlation `r`;
#'   `p`; and Benjamini and Hochberg's `q` over all rows. A
#'   number has no level, and a date counts in days. What cannot be estimated is
#'   NaN, with a warning. The attribute `about` keeps the settings and warnings
#'   for [report()].
#'
#'   `associate_traits()` gives a row for each `module` and `trait`: the `n`
#'   samples used; their plain correlation `r`, which for groups is the root of
#'   the share of variance between them; the group with the `highest` mean; `p`;
#'   and `q`.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' hours <- data.frame(hours = factor(cells$hours))
#' effects <- model_traits(discover_modules(cells), hours, reference = 0)
#' head(effects)
#' plot_traits(effects)
#' @export
model_traits <- function(scores, traits, ..., x = NULL, samples = NULL,
                         covariates = NULL, reference = NULL, blocks = NULL,
                         confidence = 0.95) {
  require_empty_dots(model_traits, ...)
  require_scalars(confidence = confidence)
  call_on_traits("model_traits", scores, x, mget(trait_arguments),
    reference = reference_levels(reference), confidence = confidence
  )
}

#' @rdname model_traits
#' @export
associate_traits <- function(scores, traits, ..., x = NULL, samples = NULL,
                             covariates = NULL, blocks = NULL) {
  require_empty_dots(associate_traits, ...)
  call_on_traits("associate_traits", scores, x, mget(trait_arguments))
}

trait_arguments <- c("traits", "samples", "covariates", "blocks")

call_on_traits <- function(name, scores, x, given, ...) {
  is_table <- length(dim(scores)) == 2 && !"module" %in% colnames(scores)
  removed <- if (is_modules(scores)) text_list(scores$covariates)
  if (!is.null(x) && !is_table) {
    scores <- scores_in(x, scores, NULL, NULL)
  } else if (is_modules(scores)) {
    scores <- scores$scores
  } else if (!is_table) {
    abort(
      "scores must be the result of discover_modules(), or a table of samples ",
      "by modules such as that of module_scores(). For other modules, pass ",
      "what to score them in as x."
    )
  }
  values <- t(dense_matrix(scores))
  colnames(values) <- row_labels(scores)
  rownames(values) <- gene_labels(values)
  parts <- annotated(samples_of(scores), NULL, given)
  answer <- call_python("_traits:on_traits", name, labelled(values, scores),
    removed, sheet_of(x, parts$data), parts$by_sample, ...
  )
  result_frame(answer, is_by_module = FALSE)
}

# Data without genes: the sample table of `x` if there is one, or else `other`.
sheet_of <- function(x, other = NULL) {
  if (is.null(x)) {
    return(other)
  }
  labelled(matrix(0, 0, ncol(x), dimnames = list(NULL, colnames(x))), x)
}

reference_levels <- function(reference) {
  if (!is.null(names(reference))) {
    return(lapply(reference, as.character))
  }
  require_scalars(reference = reference)
  if (!is.null(reference)) as.character(reference)
}
