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
#' For scores of several cohorts, each cohort has its own model too. The
#' combined effect comes from one model of all samples, in which each cohort has
#' its own mean and covariates, so it allows for donors who are in several.
#' Those three arguments and `samples` may then be lists that are named by
#' cohort. [plot_forest()] draws the result.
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
#'   for [report()]. `trait_order` numbers the traits and their levels as you
#'   gave them, for [plot_traits()]. Annotated modules also have their `label`.
#'
#'   With cohorts, the rows whose `cohort` is "combined" come first. They also
#'   have the `n_cohorts` with an estimate, the share `i2` of their spread that
#'   is beyond chance, and `p_heterogeneity`. Each cohort's rows follow, with a
#'   `q` over those.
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
  reference <- reference_levels(reference)
  call_on_traits("model_traits", own_arguments())
}

#' @rdname model_traits
#' @export
associate_traits <- function(scores, traits, ..., x = NULL, samples = NULL,
                             covariates = NULL, blocks = NULL) {
  call_on_traits("associate_traits", own_arguments())
}

call_on_traits <- function(name, arguments, as = "scores") {
  scores <- arguments[[as]]
  x <- arguments[["x"]]
  if (length(dim(scores)) == 2 && !"module" %in% colnames(scores)) {
    table <- as.data.frame(unname(values <- dense_matrix(scores)))
    names(table) <- gene_labels(t(values))
    attr(table, "about") <- list(
      gradspca_study = study_record(scores),
      labels = as.list(attr(scores, "labels", exact = TRUE))
    )
    arguments[[as]] <- with_row_names(table, row_labels(scores))
  } else if (!is.null(x)) {
    return(call_on_modules(name, arguments, as = as))
  } else if (is_modules(scores)) {
    scores <- scores$scores
  } else {
    abort(
      as, " must be the result of discover_modules(), or a table of samples ",
      "by modules such as that of module_scores(). For other modules, pass ",
      "what to score them in as x."
    )
  }
  call_python(name, with_samples(arguments, scores))
}

reference_levels <- function(reference) {
  levels <- lapply(reference, as.character)
  if (is.null(names(reference))) unlist(levels) else levels
}
