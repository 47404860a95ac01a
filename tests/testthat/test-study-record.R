skip_unless_ready("SummarizedExperiment")

set.seed(3)
sheet <- data.frame(
  dx = rep(c("None", "drug"), each = 30), age = round(runif(60, 20, 80), 1),
  batch = rep(c(1e5, 2e5, 3e5, 1e5), c(24, 12, 18, 6)),
  donor = paste0("d", rep(1:30, each = 2)), row.names = colnames(values)
)
shifts <- outer(rnorm(nrow(values)), sheet$batch == 2e5)
counts <- round(exp(values / 3 + shifts + 6))
# What a user would have to spell out, if nothing were remembered.
by_hand <- function(scores) {
  bare <- as.data.frame(unclass(scores)[, , drop = FALSE])
  model_traits(bare, sheet[c("dx", "batch", "donor")],
    covariates = "batch", blocks = "donor"
  )$p
}

test_that("tests adjust for what was removed, after subsets and saveRDS", {
  path <- withr::local_tempfile(fileext = ".csv")
  write.csv(cbind(sample = rownames(sheet), sheet)[60:1, ], path,
    row.names = FALSE
  )
  saved <- withr::local_tempfile()
  for (x in list(counts, experiment(counts = counts))) {
    study <- prepare_counts(x,
      samples = path, covariates = ~batch, protect = ~dx, verbose = FALSE
    )
    saveRDS(study[, 60:3], saved)
    saveRDS(discover_modules(readRDS(saved)), saved)
    modules <- readRDS(saved)
    for (scores in list(modules, modules$scores)) {
      expect_equal(model_traits(scores, sheet["dx"])$p, by_hand(modules$scores))
    }
  }
})

test_that("a formula removes what its columns do", {
  modules <- discover_modules(values + shifts,
    covariates = ~ batch + poly(age, 2), samples = sheet
  )
  expected <- discover_modules(values + shifts,
    covariates = data.frame(factor(sheet$batch), sheet$age, sheet$age^2)
  )
  expect_equal(modules$scores, expected$scores, tolerance = 1e-4)
  expect_equal(
    predict(modules, (values + shifts)[, 1:9], covariates = sheet)[, ],
    modules$scores[1:9, ]
  )
})

test_that("a blank cell is missing, and a typo is refused", {
  scores <- module_scores(values, list(own = rownames(values)[1:12]))
  expect_equal(scores$own, unname(rowMeans(scale(t(values[1:12, ])))))
  sheet$dx[4] <- ""
  expect_equal(model_traits(scores, sheet["dx"])$n, 59)
  sheet$dx[4] <- "DRUG"
  expect_error(model_traits(scores, sheet["dx"]), "'DRUG' for sample 's4'")
})

test_that("own lists and tables of terms serve everywhere", {
  lists <- split(rownames(values)[1:20], rep(c("blue", "red"), c(12, 8)))
  labels <- rep(c("blue", "red", "grey"), c(12, 8, nrow(values) - 20))
  names(labels) <- rownames(values)
  expect_equal(module_scores(values, labels), module_scores(values, lists))
  expect_equal(
    model_traits(labels, sheet["dx"], x = values)$p,
    model_traits(module_scores(values, lists), sheet["dx"])$p
  )
  expect_equal(nrow(hub_genes(lists, 3, x = values)), 6)
  expect_equal(c(cross_tabulate(labels, lists)), c(12, 0, 0, 8))
  terms <- data.frame(term = "set", gene = rownames(values)[3:15])
  expect_equal(
    enrich(lists, terms, background = rownames(values))$p,
    enrich(labels, list(set = terms$gene))$p
  )
})
