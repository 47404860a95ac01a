skip_unless_ready()

modules <- find_modules(reference)
groups <- rep(c("a", "b"), 30)

test_that("modules are the planted ones", {
  truth <- setNames(rep(c("x", "y", "z"), c(12, 8, 5)), paste0("g", 1:25))
  expect_equal(as.vector(cross_tabulate(modules, truth)), c(diag(c(12, 8, 5))))
  expect_equal(nrow(hub_genes(modules, 2)), 6)
  expect_equal(nlevels(find_modules(reference, 2)$module), 2)
})

test_that("traits are tested as R tests them", {
  scores <- module_scores(values, modules)
  expect_gt(cor(scores$M1, colMeans(values[1:12, ])), 0.99)
  traits <- data.frame(age = values[1, ], group = groups)
  tests <- associate_traits(scores, traits)
  p_of <- function(trait) tests$p[tests$module == "M2" & tests$trait == trait]
  expect_equal(
    tests$r[tests$module == "M2" & tests$trait == "age"],
    cor(scores$M2, traits$age)
  )
  halves <- associate_traits(scores["M2"], data.frame(is_late = 1:60 > 30))
  expect_equal(halves$p, t.test(scores$M2[1:30], scores$M2[31:60])$p.value)
  expect_equal(p_of("age"), model_traits(scores["M2"], traits["age"])$p)
})

test_that("enrichment is phyper and p.adjust", {
  sets <- list(
    first = paste0("g", c(1:9, 30:40)), second = paste0("g", c(10:14, 41:120))
  )
  found <- enrich(paste0("g", 1:12), sets, background = rownames(values))
  total <- length(unlist(sets))
  expected <- phyper(c(9, 3) - 1, lengths(sets), total - lengths(sets), 12,
    lower.tail = FALSE
  )
  expect_equal(found$p, unname(expected))
  expect_equal(found$q, unname(p.adjust(expected, "BH")))
  expect_equal(enrich(modules, sets)[1, c("p", "q")], found[1, c("p", "q")],
    tolerance = 1e-6
  )
  expect_error(enrich(modules, list(other = "ENSG1")), "ENSG1")
})

test_that("groups come from colData, and keep their samples", {
  study <- experiment(logcounts = values)
  study$group <- groups
  result <- compare_groups(study, "group", 3, lambda = 0.6, n_permutations = 4)
  alone <- fit(values[, groups == "b"], 3, lambda = 0.6)
  expect_equal(result$fits$b$x, alone$x, tolerance = 1e-3)
  expect_setequal(c(result$shared, result$specific$b), alone$selected)
  expect_output(print(result), "from 4 shuffles")
})

test_that("groups that are numbers are named as R prints them", {
  numbers <- ifelse(groups == "b", 10, 2)
  compare <- function(...) {
    compare_groups(values, numbers, 3, lambda = 0.6, n_permutations = 0, ...)
  }
  expect_named(compare()$fits, c("2", "10"))
  expect_named(compare(levels = c(10, 2))$fits, c("10", "2"))
})

test_that("every figure draws the numbers that it is given", {
  drawn <- function(plot, layer = 1) {
    withr::with_pdf(NULL, print(plot))
    ggplot2::layer_data(plot, layer)
  }
  path <- fit_path(values, 3, lambdas = c(0.5, 0.6))
  folds <- suppressWarnings(cross_validate(values, 3, lambdas = c(0.5, 0.6)))
  tested <- compare_groups(values, groups, 3, lambda = 0.6, n_permutations = 4)
  terms <- enrich(modules, list(a = paste0("g", 1:14), b = paste0("g", 9:99)))
  scores <- module_scores(values, modules)
  expect_equal(nrow(drawn(plot(reference))), 25)
  expect_equal(drawn(plot_scores(reference, groups))$y, c(reference$x[, 2]),
    ignore_attr = TRUE
  )
  expect_equal(nrow(drawn(plot_heatmap(values, modules, groups))), 2 * 25^2)
  expect_equal(nrow(drawn(plot_module_scores(scores, groups))), 6)
  expect_equal(drawn(plot_path(path), 2)$y[1:2], path$table$genes)
  expect_equal(drawn(plot_cross_validation(folds), 3)$y, folds$table$score)
  expect_equal(sum(drawn(plot_permutation(tested))$count), 3 * 4)
  expect_equal(nrow(drawn(plot_enrichment(terms), 2)), sum(terms$overlap > 0))
  expect_equal(drawn(plot_convergence(reference))$yintercept, -3)
})

test_that("two components with nearly the same scores give one module", {
  set.seed(1)
  own <- matrix(rnorm(600), 2)[rep(1:2, each = 6), ]
  values <- rep(rnorm(300), each = 12) + 0.17 * own + 0.05 * rnorm(3600)
  result <- fit(values, 2, lambda = 0.98)
  expect_equal(unname(colSums(result$rotation != 0)), c(6, 6))
  expect_equal(levels(find_modules(result)$module), "M1")
})
