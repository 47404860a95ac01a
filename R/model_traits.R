#' Test modules for association with traits
#'
#' `model_traits()` tests whether each module's score is associated with traits,
#' such as diagnosis or age, and estimates the size of each effect.
#' [plot_traits()] draws the result as a module-trait heat map.
#'
#' `associate_traits()` gives one p-value per module and trait, however many
#' groups the trait has. Use it to ask whether a module differs at all between
#' several groups, such as cell types or time points.
#'
#' @details
#' For each module and trait, both functions fit the linear model
#' `score ~ trait + covariates`. A numeric trait gives a slope. A categorical
#' trait gives the difference between each level and the reference level. The
#' standard errors do not assume that all groups have the same variance. Samples
#' with a missing value are left out of the models that need it. With more than
#' two groups, `associate_traits()` compares each with the mean of all groups,
#' and combines these p-values by Simes' method.
#'
#' If donors gave several samples, the model has a random intercept for each
#' donor, like `(1 | donor)` in lme4. Ten or more samples per donor and
#' condition, as with single cells, are averaged first. Covariates and donors
#' that you gave to [prepare_counts()] or [discover_modules()] are used
#' automatically.
#'
#' Give `traits`, `covariates` and `blocks` as column names of the sample table,
#' a formula such as `~ diagnosis + age`, the path of a sample sheet, or the
#' values themselves. The rows of a table are matched to the samples by their
#' row names, or by a column that contains the sample names.
#'
#' With several cohorts, `model_traits()` gives the effect in each cohort and a
#' combined effect, which [plot_forest()] draws. The combined effect comes from
#' one model of all samples, in which each cohort has its own intercept and
#' covariate effects. It allows for donors who are in several cohorts. `traits`,
#' `covariates`, `blocks` and `samples` may then be named lists with an entry
#' for each cohort.
#'
#' @param scores The result of [discover_modules()] or [module_scores()], or the
#'   score matrix of a fit. If you pass `x`, it may be any modules that
#'   `module_scores()` takes.
#' @param traits The traits to test. If you give a whole table, every column is
#'   tested except the covariates and the blocks. The terms of a formula are
#'   each adjusted for the others.
#' @param ... Must be empty.
#' @param x The expression data in which to score the modules. `traits`,
#'   `covariates` and `blocks` may name columns of its `colData`.
#' @param samples A sample sheet, or its path, with further columns that you can
#'   refer to by name. A table that you give as `traits` serves as a sample
#'   sheet too.
#' @param covariates Further variables to adjust for, given as for
#'   [discover_modules()]. If a trait is also among them, its own test is
#'   adjusted only for the others.
#' @param reference The level with which the other levels are compared, such as
#'   `"control"`. For several traits, give a vector of levels that is named by
#'   trait. The default is a factor's first level, as in [lm()].
#' @param blocks The donor of each sample. By default the donors that were
#'   recorded earlier are used, or else a column with a name such as `donor` or
#'   `patient`. Pass `list()` to state that all samples are independent.
#' @param confidence The confidence level of the intervals.
#'
#' @return `model_traits()` returns a data frame with one row for each `module`,
#'   `trait` and `level`, sorted by p-value. An effect that cannot be estimated
#'   is `NaN`, with a warning.
#' * `level` is the group that is compared with the `reference`. A numeric trait
#'   has neither.
#' * `n` is the number of samples used, and `n_level` is the number in that
#'   group.
#' * `estimate` is the difference from the reference, in units of the score. For
#'   a numeric trait it is the change per unit, and for a date the change per
#'   day.
#' * `se` and `df` are its standard error and degrees of freedom, and `lower`
#'   and `upper` are the limits of its confidence interval.
#' * `r` is the effect as a partial correlation, adjusted for the covariates.
#' * `p` is the p-value, and `q` is the false discovery rate
#'   (Benjamini-Hochberg) over all rows.
#' * `trait_order` numbers the traits and levels in the order given, for
#'   [plot_traits()].
#' * `label` is the module's label, if the modules have been annotated.
#'
#' With several cohorts, there is also a column `cohort`. The rows with the
#' value `"combined"` come first, and the rows of the single cohorts follow. `q`
#' is computed separately for these two kinds of row. The combined rows have
#' three more columns:
#' * `n_cohorts` is the number of cohorts that have an estimate.
#' * `i2` is the fraction of the variation between their effects that exceeds
#'   chance.
#' * `p_heterogeneity` is the p-value for any difference between their effects.
#'
#' `associate_traits()` returns one row for each `module` and `trait`, with `n`,
#' `p`, `q`, `trait_order` and `label` as above, and:
#' * `r`, the correlation between the score and the trait, not adjusted for
#'   `covariates`. For a categorical trait it has no sign: it is the square root
#'   of the fraction of the score's variance that lies between the groups.
#' * `highest`, the group with the highest mean score, for a categorical trait.
#'
#' The attribute `about` stores the settings and warnings for [report()].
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
