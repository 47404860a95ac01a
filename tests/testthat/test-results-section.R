skip_unless_ready()

found <- discover_modules(values)
grouped <- find_modules(reference)

# New samples, which have lost the third module.
cohort <- function(seed = 2) {
  set.seed(seed)
  new <- matrix(rnorm(120 * 50), 120,
    dimnames = list(paste0("g", 1:120), paste0("s", 1:50))
  )
  for (genes in list(1:12, 13:20)) {
    new[genes, ] <- new[genes, ] + rep(2 * rnorm(50), each = length(genes))
  }
  new
}

mean_correlation <- function(rows) {
  correlations <- cor(t(rows))
  mean(correlations[upper.tri(correlations)])
}

text_of <- function(path) paste(readLines(path, warn = FALSE), collapse = " ")

test_that("preservation finds the lost module, in either kind of modules", {
  new <- cohort()
  for (modules in list(found, grouped)) {
    members <- as.data.frame(modules)
    genes <- split(members$gene, members$module)
    result <- preservation(modules, experiment(new[120:1, ]))
    expected <- vapply(genes, function(own) mean_correlation(new[own, ]), 0)
    expect_equal(result$correlation, unname(expected))
    is_lost <- vapply(genes, function(own) "g21" %in% own, NA)
    expect_equal(result$q > 0.05, unname(is_lost))
    expect_warning(result <- preservation(modules, new[-1, ]), "1 cannot be")
    expect_identical(sum(result$absent), 1L)
    expect_warning(preservation(modules, values), "found in these samples")
  }
  expect_error(preservation(found, new, n_draws = 0), "n_draws must be")
  expect_error(preservation(found, new, draws = 9), "Unknown argument")
})

test_that("repeated, missing and absent names of genes give the same result", {
  expected <- preservation(found, cohort())$correlation
  for (names in list(NULL, replace(rownames(values), 1:3, c("a", "a", NA)))) {
    old <- `rownames<-`(values, names)
    new <- `rownames<-`(cohort(), names)
    expect_equal(preservation(discover_modules(old), new)$correlation, expected)
    table <- find_modules(fit(old, 3, lambda = 0.5))
    expect_setequal(
      round(preservation(table, new)$correlation, 8), round(expected, 8)
    )
    stable <- module_stability(old, table, n_subsamples = 2)
    expect_identical(stable$members$gene, table$gene)
    path <- report(table, tempfile(), x = old, stability = stable)
    expect_match(text_of(path), "3 modules")
  }
})

test_that("groups are compared, and a circular test is warned of", {
  both <- experiment(logcounts = cbind(values, cohort()))
  colnames(both) <- paste0("s", 1:110)
  both$group <- factor(rep(c("well", "ill"), c(60, 50)), c("well", "ill"))
  both$batch <- rep(1:2, 55)
  pooled <- discover_modules(both)
  result <- compare_modules(both, pooled, "group", strata = "batch")
  expected <- vapply(pooled$genes, function(x) mean_correlation(values[x, ]), 0)
  expect_equal(result$first, unname(expected))
  expect_identical(result$tighter_in[result$q < 0.05], "well")
  for (modules in list(found, grouped)) {
    expect_warning(
      compare_modules(both, modules, both$group, blocks = 0:109 %/% 2),
      "circular.*tighter in 'well'"
    )
  }
  expect_warning(
    compare_modules(both, subset(grouped, TRUE), "group"), "which samples"
  )
})

test_that("the covariates of the search come from colData", {
  batch <- rep(c("a", "b"), 30)
  shifted <- experiment(values + rep(3 * (batch == "a"), each = 120))
  shifted$batch <- batch
  modules <- discover_modules(shifted, covariates = "batch")
  stable <- module_stability(shifted, modules, n_subsamples = 3)
  expect_equal(stable$table$recovered, c(1, 1, 1))
  expect_output(print(stable), "jaccard")
  expect_warning(preservation(modules, cohort()), "after removing batch")
  expect_silent(preservation(modules, cohort(), covariates = list()))
})

sheet <- function() {
  set.seed(3)
  donor <- sort(sample(20, 60, replace = TRUE))
  data.frame(
    dx = c("scz", "control", "bp")[donor %% 3 + 1], age = runif(60, 20, 80),
    is_male = donor %% 2 == 0, donor = paste0("d", donor),
    score = found$scores[, 1] + rnorm(20)[donor], row.names = paste0("s", 1:60)
  )
}

test_that("trait models are those of lm() and limma, with robust errors", {
  skip_if_not_installed("limma")
  traits <- sheet()
  traits$age[4] <- NA
  result <- model_traits(traits["score"], traits[60:1, 1:3],
    covariates = c("age", "is_male"), reference = "control"
  )
  result <- result[order(result$level), ]
  traits$dx <- relevel(factor(traits$dx), "control")
  model <- lm(score ~ dx + age + is_male, traits)
  expect_equal(result$estimate, unname(coef(model)[2:3]))
  design <- model.matrix(model)
  in_limma <- limma::lmFit(t(traits$score[-4]), design)
  expect_equal(result$estimate, unname(coef(in_limma)[1, 2:3]))
  weights <- solve(crossprod(design), t(design))[2:3, ]
  variances <- residuals(model)^2 / (1 - hatvalues(model))
  expect_equal(result$se, unname(sqrt(drop(weights^2 %*% variances))))
  expect_identical(result$n, c(59L, 59L))
  expect_identical(model_traits(found, traits$is_male)$level[1], "TRUE")
  expect_error(model_traits(grouped, traits$dx), "module_scores")
})

test_that("with donors they are those of a mixed model", {
  skip_if_not_installed("lme4")
  traits <- sheet()
  result <- model_traits(traits["score"], traits[c("dx", "age", "donor")],
    covariates = traits[c("dx", "age")], blocks = "donor",
    reference = c(dx = "bp")
  )
  result <- result[order(result$level), ]
  model <- lme4::lmer(score ~ dx + age + (1 | donor), traits)
  expect_equal(result$estimate, unname(lme4::fixef(model)[-1]),
    tolerance = 1e-5
  )
})

test_that("in balanced designs the t statistics are those of lm() and lme4", {
  skip_if_not_installed("lme4")
  traits <- sheet()
  traits$is_late <- 1:60 > 30
  t_of <- function(...) with(model_traits(traits["score"], ...), estimate / se)
  expect_equal(
    t_of(traits["is_late"]), coef(summary(lm(score ~ is_late, traits)))[2, 3]
  )
  traits$donor <- rep(1:20, each = 3)
  traits$is_male <- traits$donor %% 2 == 0
  traits$score <- traits$score + 2 * rnorm(20)[traits$donor]
  model <- lme4::lmer(score ~ is_male + (1 | donor), traits)
  expect_equal(t_of(traits[c("is_male", "donor")]), coef(summary(model))[2, 3],
    tolerance = 1e-5
  )
  traits$donor <- rep(1:30, 2)
  paired <- model_traits(traits["score"], ~is_late, samples = traits)
  model <- lm(score ~ is_late + factor(donor), traits)
  expect_equal(paired$p, coef(summary(model))[2, 4])
})

test_that("the heat map has a cell for each row", {
  for (test in list(model_traits, associate_traits)) {
    result <- test(found, sheet()[1:3])
    cells <- ggplot2::layer_data(plot_traits(result), 2)
    expect_setequal(sub("[*]", "", cells$label), sprintf("%.2f", result$r))
  }
})

test_that("tune finds the planted number of components", {
  choice <- suppressWarnings(
    tune(values, 2:4, lambdas = c(0.7, 0.55), n_splits = 2)
  )
  expect_equal(choice$ncomponents_best, 3)
  expect_output(print(choice), "lambda_best = 0.55")
  expect_s3_class(plot_tuning(choice), "ggplot")
})

test_that("the report has R's results, names and warnings", {
  x <- experiment(logcounts = rbind(values, flat = 1))
  x$dx <- sheet()$dx
  SummarizedExperiment::rowData(x)$symbol <- paste0("<b>", rownames(x))
  expect_warning(modules <- discover_modules(x), "flat")
  expect_warning(kept <- preservation(modules, cohort()[-1, ]), "1 cannot be")
  path <- report(modules, withr::local_tempfile(fileext = ".html"),
    x = x[, 60:1], groups = "dx", traits = "dx", rename = "symbol",
    pathways = list(first = paste0("<b>g", 1:12), rest = paste0("<b>g", 13:99)),
    preservation = list(second = kept), warnings = "One more.",
    comparison = compare_modules(x, modules, "dx", levels = c("bp", "scz"))
  )
  page <- text_of(path)
  for (words in c(
    "&lt;b&gt;g1<", "Warnings (3)", "Preservation (second)", "<td>first</td>",
    "between bp (", "dx: scz vs bp", "taking the samples as independent"
  )) {
    expect_match(page, words, fixed = TRUE)
  }
  expect_match(text_of(report(grouped, path)), "lambda = 0.5")
  expect_error(report(grouped, path, groups = x$dx), "as x")
})

test_that("no modules give empty tables and a report", {
  none <- discover_modules(values[26:120, ])
  expect_identical(nrow(preservation(none, cohort())), 0L)
  expect_identical(nrow(compare_modules(values, none, 1:60 > 30)), 0L)
  expect_identical(nrow(model_traits(none, sheet()$age)), 0L)
  expect_match(text_of(report(none, tempfile())), "No modules among")
})

test_that("donors under another heading must be named, also in a report", {
  skip_if_not_installed("SummarizedExperiment")
  who <- rep(1:25, each = 2)
  twice <- cohort()[, who] + rnorm(120 * 50, sd = 0.3)
  colnames(twice) <- paste0("s", 1:50)
  x <- SummarizedExperiment::SummarizedExperiment(list(logcounts = twice),
    colData = data.frame(who = who, ill = who > 12)
  )
  lists <- list(first = paste0("g", 1:12), second = paste0("g", 13:20))
  path <- withr::local_tempfile(fileext = ".html")
  expect_error(report(lists, path, x = x, traits = "ill"), "'who' as blocks")
  report(lists, path, x = x, traits = "ill", blocks = "who")
  expect_match(text_of(path), "each of 25 blocks")
  report(lists, path, x = x, traits = "ill", blocks = list())
  expect_match(text_of(path), "as independent")
})
