skip_unless_ready(c("Biobase", "DelayedArray", "Matrix"))

modules <- discover_modules(values)
none <- discover_modules(values[30:120, ])
planted_genes <- list(1:12, 13:20, 21:25)
by_first <- function(genes) {
  genes <- lapply(unname(genes), sort)
  genes[order(vapply(genes, min, 0))]
}
positions <- function(modules) lapply(modules$genes, match, rownames(values))
without_coverage <- function(scores) `attr<-`(scores, "coverage", NULL)

# A batch moves 30 genes that have nothing else in common.
batched <- SingleCellExperiment::SingleCellExperiment(list(logcounts = values))
batched$batch <- rep(c("a", "\u00e9"), 30)
batched$day <- as.Date("2020-01-01") + seq_len(60)
batched$male <- seq_len(60) %% 3 == 0
shift <- outer(4 * (seq_len(120) %in% c(1:3, 91:117)), batched$batch == "a")
SummarizedExperiment::assay(batched) <- values + shift
removed <- c("batch", "day", "male")
adjusted <- discover_modules(batched, covariates = removed)

in_python <- function(modules) {
  path <- save_modules(modules, withr::local_tempfile())
  reticulate::import("gradspca")$load(path)
}

test_that("the planted modules come out in a plain list", {
  expect_equal(by_first(positions(modules)), planted_genes)
  expect_equal(modules$kme, cor(t(values), modules$scores), tolerance = 1e-5)
  expect_equal(modules$scores, scale(t(values)) %*% modules$weights)
  expect_false(is.unsorted(-modules$weights[modules$genes$M1, "M1"]))
  expect_equal(summary(modules)$size, unname(lengths(modules$genes)))
  expect_true(all(modules$table$gap <= 1e-3 & modules$table$lambda > 0))
  expect_match(modules$certifies, "module's lambda,")
  expect_identical(unserialize(serialize(modules, NULL)), modules)
})

test_that("they are those of Python, with its hubs and members", {
  found <- reticulate::import("gradspca")$discover_modules(
    as.data.frame(t(values))
  )
  expect_equal(modules$genes, found$genes)
  expect_equal(modules$table, found$table, ignore_attr = TRUE)
  expect_equal(as.data.frame(modules)[-1], found$members, ignore_attr = TRUE)
})

test_that("every container gives the same modules", {
  sparse <- Matrix::Matrix(values, sparse = TRUE)
  containers <- list(
    experiment(other = -values, logcounts = values),
    Biobase::ExpressionSet(values), sparse, DelayedArray::DelayedArray(sparse)
  )
  for (x in containers) {
    expect_equal(discover_modules(x)$scores, modules$scores, tolerance = 1e-4)
    expect_equal(without_coverage(predict(modules, x)), modules$scores)
  }
})

test_that("options arrive, and bad ones are refused in R's terms", {
  first <- discover_modules(unname(values), 1, subset_row = -(13:25))
  expect_equal(sort(first$genes$M1), 1:12)
  expect_equal(first$table$hubs, toString(first$genes$M1[1:5]))
  expect_equal(in_python(first)$table$hubs, toString(first$genes$M1[1:5] - 1))
  expect_equal(which(!first$fitted), 13:25)
  expect_equal(first$kme, cor(t(unname(values)), first$scores),
    tolerance = 1e-5
  )
  path <- save_modules(first, withr::local_tempfile())
  expect_equal(load_modules(path), first)
  expect_error(discover_modules(values, lambda = 1), "Unknown argument")
  expect_error(discover_modules(values, subset_row = 1:3), "Check subset_row")
  expect_error(discover_modules(batched, covariates = "age"), "batch, day")
  expect_error(discover_modules(values, covariates = c(NA, 2:60)), "'s1'")
})

test_that("covariates are removed as lm removes them", {
  expect_equal(by_first(positions(adjusted)), planted_genes)
  traits <- as.data.frame(SummarizedExperiment::colData(batched))
  left <- residuals(lm(t(values + shift) ~ ., traits))
  expect_equal(adjusted$scores, scale(left) %*% adjusted$weights,
    tolerance = 1e-5
  )
  expect_equal(
    without_coverage(predict(adjusted, batched[, 2])),
    adjusted$scores[2, , drop = FALSE]
  )
  expect_equal(
    as.matrix(module_scores(values + shift, adjusted, covariates = traits)),
    adjusted$scores
  )
  expect_equal(predict(adjusted, values + shift)[, ], adjusted$scores[, ])
  expect_warning(predict(adjusted, values[, 60:1] + 9), "whose effects stay")
  expect_equal(
    plot_heatmap(batched, adjusted)$data$r,
    c(cor(left[, unlist(adjusted$genes)]))
  )
})

test_that("predict does without absent genes, as Python does", {
  newdata <- 2 * values[c(120:26, 20:4), 1:7]
  expect_warning(scores <- predict(modules, newdata), "lacks 8 of")
  with(reticulate::import("gradspca._messages")$silenced(), {
    expected <- in_python(modules)$transform(as.data.frame(t(newdata)))
  })
  expect_equal(without_coverage(scores), as.matrix(expected))
  expect_setequal(attr(scores, "coverage")$absent, c(0, 3, 5))
  expect_error(predict(modules, values[30:40, ]), "None of the needed genes")
  expect_error(predict(modules, unname(newdata)), "all of them, as rows")
})

test_that("print gives Python's summary", {
  flagged <- adjusted
  flagged$table[2, c("few_samples", "gap")] <- list(TRUE, 0.02)
  flagged$converged <- FALSE
  words <- function(text) gsub("[[:space:]]+", " ", text)
  for (result in list(modules, none, flagged)) {
    expect_equal(
      words(capture_output(print(result, n = 2))),
      words(in_python(result)$summary(2L))
    )
  }
})

test_that("odd names are kept, saved and matched", {
  odd <- values
  rownames(odd)[1:4] <- c("twice", "twice", "\u03b2-cat\u00e9nine", NA)
  found <- discover_modules(odd)
  expect_equal(sum(unlist(found$genes) %in% rownames(odd)[1:4]), 4)
  expect_equal(without_coverage(predict(found, odd)), modules$scores)
  expect_error(predict(found, odd[120:1, ]), "ambiguous")
  expect_equal(nrow(plot_heatmap(odd, found)$data), 25^2)
  path <- withr::local_tempfile(fileext = ".gz")
  for (result in list(found, adjusted, none)) {
    expect_equal(load_modules(save_modules(result, path)), result)
  }
  expect_error(load_fit(path), "Use load_modules")
  expect_error(load_modules(save_fit(reference, path)), "Use load_fit")
  expect_equal(
    read_gene_sets(write_gene_sets(found, path)),
    lapply(found$genes, function(genes) genes[!is.na(genes)])
  )
})

test_that("runModules fills slots that follow subsetting", {
  cells <- runModules(batched, covariates = removed)[30:1, 5:20]
  scores <- SingleCellExperiment::reducedDim(cells, "Modules")
  expect_equal(as.vector(scores), as.vector(adjusted$scores[5:20, ]))
  expect_equal(
    attr(scores, "percentVar"), 100 * adjusted$table$variance_explained
  )
  genes <- SummarizedExperiment::rowData(cells)
  expect_equal(genes$Modules_weights, adjusted$weights[30:1, ])
  expect_equal(genes$Modules_kme, adjusted$kme[30:1, ])
  expect_equal(S4Vectors::metadata(cells)$gradspca$Modules, adjusted)
})

test_that("the analysis functions take modules", {
  sets <- list(first = paste0("g", 1:12), rest = paste0("g", 13:120))
  terms <- enrich(modules, sets)
  expect_equal(min(terms$p), 1 / choose(120, 12))
  hubs <- hub_genes(modules, 1)
  expect_equal(hubs$gene, unname(vapply(modules$genes, `[`, "", 1)))
  expect_equal(sum(cross_tabulate(modules, c(g1 = "x"))[, "x"]), 1)
  tests <- associate_traits(modules, values[1, ])
  expect_equal(tests$r[1], max(modules$kme[1, ]), tolerance = 1e-5)
  expect_error(find_modules(modules), "modules already")

  expect_equal(enrich(none, sets), terms[0, ])
  expect_equal(nrow(hub_genes(none)), 0)
  expect_length(cross_tabulate(none, c(g1 = "x")), 0)
  expect_equal(dim(module_scores(values, none)), c(60, 0))
  expect_equal(nrow(associate_traits(none, values[1, ])), 0)
  expect_warning(runModules(experiment(values[30:120, ])), "Found no modules")
  expect_error(plot_loadings(none), "no modules to draw: no group")
})

test_that("figures draw the chosen modules", {
  expect_equal(
    plot_loadings(modules, select = "M2")$data$gene, modules$genes$M2
  )
  expect_equal(
    plot_scores(modules, components = c("M3", "M1"))$data$x,
    unname(modules$scores[, 3])
  )
  boxes <- plot_module_scores(modules, batched$batch, select = 3:2)
  expect_equal(boxes$data$score, as.vector(modules$scores[, 3:2]))
  expect_error(plot_heatmap(values, modules, select = 4), "from 1 to 3")
})

test_that("the overview has Python's heat map", {
  skip_if_not(reticulate::py_module_available("matplotlib"))
  reticulate::import("matplotlib")$use("agg")
  python <- in_python(modules)
  for (groups in list(NULL, batched$batch, values[1, ])) {
    expected <- reticulate::import("gradspca")$plot_modules(
      python, if (!is.null(groups)) unname(groups)
    )
    image <- reticulate::iterate(expected$axes[[3]]$images)[[1]]$get_array()
    tiles <- Find(
      function(layer) "score" %in% names(layer$data),
      plot(modules, groups)$layers
    )
    expect_equal(tiles$data$score, as.vector(t(image)))
  }
})

test_that("many samples are averaged within their groups", {
  scores <- matrix(seq_len(1000), 500)
  groups <- rep(c("a", NA, "b"), c(7, 2, 491))
  layout <- sample_layout(scores, groups)
  expect_equal(sort(unlist(layout$columns)), 1:500)
  expect_equal(max(lengths(layout$columns)), 3)
  kinds <- lapply(layout$columns, function(rows) unique(groups[rows]))
  expect_equal(unlist(kinds), rep(c("a", "b", NA), c(3, 164, 1)))
})

test_that("modules print and draw without Python", {
  core <- bridge$core
  withr::defer(assign("core", core, bridge))
  assign("core", list(call = function(...) stop("Python was called")), bridge)
  expect_output(print(adjusted), "3 modules .* after removing batch, day, male")
  withr::local_pdf(NULL)
  print(plot(adjusted, batched$batch, select = 2))
  print(plot(none))
  expect_s3_class(plot_heatmap(values, modules), "ggplot")
})
