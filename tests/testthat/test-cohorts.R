skip_unless_ready()

# Genes 1 to 12 are a module everywhere, and 13 to 20 wherever `second` is.
cohort <- function(seed, n, second) {
  set.seed(seed)
  values <- matrix(rnorm(200 * n), 200,
    dimnames = list(paste0("g", 1:200), paste0("c", seed, "s", seq_len(n)))
  )
  ill <- seq_len(n) %% 2
  values[1:12, ] <- values[1:12, ] + outer(rep(1.5, 12), rnorm(n) + ill)
  values[13:20, ] <- values[13:20, ] + outer(rep(2 * second, 8), rnorm(n))
  values <- (values + rnorm(200))[sample(200), ]
  x <- SummarizedExperiment::SummarizedExperiment(list(logcounts = values))
  x$disease <- c("control", "ill")[ill + 1]
  x$batch <- rep_len(c("p", "p", "q", "q"), n)
  x
}

cohorts <- list(
  a = cohort(1, 60, 1), b = cohort(2, 40, 1), c = cohort(3, 50, 0)
)
shared <- discover_modules(cohorts)

test_that("a named list gives the modules that cohorts share", {
  expect_equal(lengths(shared$genes), c(M1 = 12, M2 = 8))
  expect_equal(shared$table$n_cohorts, c(3, 2))
  expect_equal(shared$cohorts, c("a", "b", "c"))
  values <- SummarizedExperiment::assay(cohorts$b)[shared$genes$M1, ]
  pairs <- cor(t(values))
  expect_equal(shared$by_cohort["M1", "b"], mean(pairs[upper.tri(pairs)]))
  expect_output(print(shared), "150 samples of 3 cohorts.*genes  cohorts")
  expect_equal(discover_modules(cohorts, min_cohorts = 3)$n_modules, 1)
})

test_that("one experiment with a column gives the same", {
  genes <- rownames(cohorts$a)
  whole <- do.call(BiocGenerics::cbind, lapply(cohorts, function(x) x[genes, ]))
  whole$site <- rep(names(cohorts), c(60, 40, 50))
  for (given in list("site", whole$site)) {
    found <- discover_modules(whole, cohorts = given)
    expect_equal(found$scores, shared$scores, tolerance = 1e-5)
    expect_equal(predict(found, whole), found$scores, ignore_attr = TRUE)
  }
})

test_that("arguments may be given by cohort", {
  found <- discover_modules(cohorts,
    covariates = list(a = "batch", b = ~batch, c = NULL),
    subset_row = c(paste0("g", c(1:12, 50:200)), "absent")
  )
  expect_equal(found$n_modules, 1)
  expect_equal(unique(found$terms$cohort), c("a", "b"))
  expect_equal(predict(found, cohorts), found$scores, ignore_attr = TRUE)
})

test_that("each cohort's effect is that of lm, and the figures draw", {
  effects <- model_traits(shared, "disease", x = cohorts)
  own <- effects[effects$module == "M1" & effects$cohort == "b", ]
  score <- shared$scores[colnames(cohorts$b), "M1"]
  expect_equal(own$estimate, coef(lm(score ~ cohorts$b$disease))[[2]])
  sheets <- lapply(cohorts, function(x) data.frame(disease = x$disease))
  expect_equal(model_traits(shared, sheets), effects)
  expect_equal(nrow(ggplot2::layer_data(plot_forest(effects, "M1"), 3)), 4)
  expect_equal(nrow(ggplot2::layer_data(plot_traits(effects))), 2)
  marks <- ggplot2::layer_data(plot_cohorts(shared), 2)$label
  expect_equal(sum(endsWith(marks, "x")), 1)
})

test_that("they are saved, merged and reported", {
  saved <- load_modules(save_modules(shared, withr::local_tempfile()))
  expect_equal(saved$cohort_table, shared$cohort_table)
  expect_equal(merge_modules(shared)$table$n_cohorts, c(3, 2))
  path <- withr::local_tempfile(fileext = ".html")
  kept <- preservation(shared, cohort(4, 50, 0), n_draws = 99)
  expect_equal(kept$preserved, c(TRUE, FALSE))
  report(shared, path, x = cohorts, traits = "disease", preservation = kept)
  page <- readLines(path, warn = FALSE)
  expect_match(page, "Effects in each cohort", all = FALSE)
})

test_that("a new cohort can be standardised on its own", {
  modules <- discover_modules(cohorts$a)
  scores <- predict(modules, cohorts$b, new_cohort = TRUE, covariates = "batch")
  expect_equal(max(abs(rowsum(scores, cohorts$b$batch))), 0)
})

test_that("three groups are compared", {
  tests <- compare_modules(values, list(m = paste0("g", 1:12)), rep(1:3, 20),
    n_permutations = 19
  )
  pairs <- cor(t(values[1:12, c(FALSE, FALSE, TRUE)]))
  expect_equal(tests$in_3, mean(pairs[upper.tri(pairs)]))
})

test_that("errors name the cohort", {
  expect_error(discover_modules(unname(cohorts)), "each needs a name")
  expect_error(discover_modules(list(a = values, b = "x")), "In cohort 'b'")
  expect_error(discover_modules(list(a = values, b = values[, 1:5])), "'b' .5.")
  expect_error(fit(cohorts), "takes one table")
})
