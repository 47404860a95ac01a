# Robust correlations, missing values, and the warnings about misleading data.

skip_unless_ready(c("DelayedArray", "Matrix"))

python <- function() reticulate::import("gradspca")

in_python <- function(result) {
  save <- if (inherits(result, "gradspca_fit")) save_fit else save_modules
  path <- save(result, withr::local_tempfile())
  python()$load(path)
}

samples_in_rows <- function(x) unname(t(replace(x, is.na(x), NaN)))

holed <- replace(values, withr::with_seed(1, sample(length(values), 700)), NA)
spoiled <- values
spoiled[, 4] <- withr::with_seed(1, rnorm(120, sd = 40))

converted <- list(
  fit(spoiled, 3, lambda = 0.5, correlation = "spearman"),
  fit(holed, 3, lambda = 0.5, correlation = "bicor", missing = "impute"),
  fit(holed, 3, lambda = 2, scale = FALSE, missing = "impute"),
  discover_modules(spoiled, correlation = "bicor"),
  discover_modules(holed, correlation = "spearman", missing = "impute")
)

test_that("NA is refused with the option's name, and Inf in any case", {
  for (search in list(fit, discover_modules, fit_path)) {
    expect_error(search(holed), "is NA for gene 'g1'.*missing = \"impute\"")
    expect_error(
      search(replace(holed, 2, -Inf), missing = "impute"),
      "1 infinite value; the first is -Inf for gene 'g2', sample 's1'"
    )
  }
  expect_error(predict(converted[[1]], holed), "missing or infinite")
  expect_error(fit(values, correlation = "kendall"), "spearman")
})

test_that("every kind of NA, in every kind of matrix, is imputed alike", {
  whole <- round(10 * holed)
  rotation <- function(x) fit(x, 3, lambda = 0.5, missing = "impute")$rotation
  expected <- python()$fit(
    samples_in_rows(whole), 3L, lam = 0.5, missing = "impute"
  )$loadings
  for (x in list(
    whole, `storage.mode<-`(whole, "integer"),
    replace(whole, is.na(whole), NaN), Matrix::Matrix(whole, sparse = TRUE),
    DelayedArray::DelayedArray(whole)
  )) {
    expect_equal(
      expect_silent(rotation(x)), as.matrix(expected), ignore_attr = TRUE
    )
  }
})

test_that("predict gives Python's scores, however the result was kept", {
  for (result in converted) {
    newdata <- 1.5 * (if (result$missing == "impute") holed else values)[, 1:7]
    expected <- in_python(result)$transform(samples_in_rows(newdata))
    scores <- predict(result, newdata)
    expect_equal(scores, as.matrix(expected), ignore_attr = TRUE)
    expect_equal(rownames(scores), colnames(newdata))
    path <- withr::local_tempfile()
    loaded <- if (inherits(result, "gradspca_fit")) {
      load_fit(save_fit(result, path))
    } else {
      load_modules(save_modules(result, path))
    }
    for (x in list(
      experiment(newdata[100:1, ]), Matrix::Matrix(newdata, sparse = TRUE),
      DelayedArray::DelayedArray(newdata)
    )) {
      expect_equal(predict(loaded, x), scores)
    }
    expect_equal(predict(result, newdata[, 2])[1, ], scores[2, ])
  }
})

test_that("results from before these options go on working", {
  added <- c(
    "correlation", "missing", "knots", "n_imputed", "copies", "remarks"
  )
  for (result in list(reference, discover_modules(values))) {
    old <- result
    old[added] <- NULL
    expect_equal(predict(old, values), predict(result, values))
    expect_equal(capture_output(print(old)), capture_output(print(result)))
    expect_equal(in_python(old)$correlation, "pearson")
  }
})

test_that("print has Python's notes on the matrix and on copies", {
  probes <- values
  probes[1:12, ] <- values[rep(1, 12), ] + values[101:112, ] / 20
  copied <- list(fit(probes, 3, lambda = 0.5), discover_modules(probes))
  for (result in copied) expect_output(print(result), "nearly copies")
  for (result in c(converted, copied)) {
    text <- sub("lam =", "lambda =", in_python(result)$summary())
    expect_equal(capture_output(print(result), width = 200), text)
  }
})

test_that("messages name samples and genes, also if names repeat", {
  colnames(spoiled)[5] <- "s4"
  named <- "samples: 's4'.*correlation = \"bicor\""
  for (x in list(spoiled, DelayedArray::DelayedArray(spoiled))) {
    expect_match(capture_warnings(fit(x, 2, lambda = 0.9)), named, all = FALSE)
  }
  expect_warning(discover_modules(spoiled), "'s4'")
  # The fourth sample is the second of its group.
  groups <- rep(1:2, 30)
  expect_match(all = FALSE, capture_warnings(
    compare_groups(unname(spoiled), groups, 1, lambda = 0.9, n_permutations = 0)
  ), "Sample 4 alone")
  holed[17, 1:40] <- NA
  expect_warning(fit(holed, 3, lambda = 0.5, missing = "impute"), "gene 'g17'")
})

test_that("the refusal of counts is Python's", {
  table <- find_modules(reference)
  is_refused <- function(code) {
    grepl("look like", tryCatch(is.null(code), error = conditionMessage))
  }
  amounts <- 10 * 3^values
  kinds <- list(
    values, values + 30, 100 * (values + 30), round(abs(values)) %% 3,
    round(amounts), amounts, amounts - 1, replace(amounts, 100, NA),
    replace(round(amounts), 100, NA), replace(round(amounts), 7200, 0.5)
  )
  expected <- c(0, 0, 0, 0, 1, 1, 1, 1, 1, 1) == 1
  for (i in seq_along(kinds)) {
    x <- kinds[[i]]
    for (form in list(x, Matrix::Matrix(x, sparse = TRUE))) {
      expect_equal(is_refused(predict(reference, form)), expected[i])
    }
    expect_equal(is_refused(module_scores(x, table)), expected[i])
  }
  for (result in c(list(reference), converted[c(1, 4)])) {
    counts <- DelayedArray::DelayedArray(round(amounts))
    expect_error(predict(result, counts), "look like raw counts")
  }
})

test_that("scores of tables and heatmaps keep to the fit's options", {
  ranked <- find_modules(converted[[1]])
  groups <- rep(1:2, 30)
  expect_equal(
    plot_heatmap(spoiled, ranked, groups)$data$r,
    unlist(lapply(1:2, function(group) {
      cor(t(spoiled[ranked$gene, groups == group]), method = "spearman")
    }))
  )
  table <- find_modules(converted[[2]])
  frame <- as.data.frame(t(replace(holed, is.na(holed), NaN)))
  expected <- reticulate::import("gradspca", convert = FALSE)
  expected <- expected$module_scores(
    frame, expected$find_modules(in_python(converted[[2]]))
  )
  expect_equal(
    module_scores(holed, table), reticulate::py_to_r(expected),
    ignore_attr = TRUE
  )
  expect_false(anyNA(plot_heatmap(holed, converted[[5]])$data$r))
  expect_false(anyNA(module_scores(holed, as.data.frame(converted[[5]]))))
  expect_false(anyNA(module_scores(holed, subset(table, TRUE))))
})

test_that("a merged or saved table keeps its robust correlation", {
  path <- withr::local_tempfile()
  notes <- data.frame(gene = rownames(spoiled), correlation = 0.5)
  tables <- list(find_modules(converted[[1]]), as.data.frame(converted[[4]]))
  for (table in tables) {
    expected <- module_scores(spoiled, table)
    write.csv(table, path)
    for (handled in list(
      merge(table, notes, all = TRUE), subset(table, TRUE),
      read.csv(path, stringsAsFactors = TRUE)
    )) {
      expect_equal(module_scores(spoiled, handled), expected)
    }
    expect_equal(
      plot_heatmap(spoiled, merge(table, notes))$data,
      plot_heatmap(spoiled, table)$data
    )
    plain <- plot_heatmap(spoiled, subset(table, select = -found_with))
    expect_gt(max(abs(plain$data$r - plot_heatmap(spoiled, table)$data$r)), 0.3)
  }
  ranked <- transform(tables[[1]], module = "ranked")
  both <- merge(find_modules(reference), ranked, all = TRUE)
  expect_error(module_scores(spoiled, both), "correlations: pearson, spearman")
  expect_null(find_modules(converted[[3]])$found_with)
})

test_that("the other functions pass both options on", {
  given <- function(run, ...) {
    run(..., correlation = "spearman", missing = "impute")
  }
  cells <- given(runModules, given(runSparsePCA, experiment(holed), 3,
    lambda = 0.5
  ))
  part <- cells[50:1, 1:9]
  for (name in c("SPCA", "Modules")) {
    expect_equal(
      predict(S4Vectors::metadata(part)$gradspca[[name]], part),
      SingleCellExperiment::reducedDim(cells, name)[1:9, ], ignore_attr = TRUE
    )
  }
  path <- given(fit_path, holed, 2, lambdas = 0.5)
  expect_equal(path$fits[[1]]$n_imputed, 700)
  scores <- given(cross_validate, holed, 2, lambdas = 0.5, n_folds = 3)
  expect_gt(scores$table$score, 5)
  selection <- given(stability, holed, 3, lambda = 0.5, n_subsamples = 2)
  expect_equal(selection$frequency[c(1, 120)], c(1, 0))
  comparison <- given(compare_groups, holed, rep(1:2, 30), 2,
    lambda = 0.5, n_permutations = 2
  )
  expect_equal(comparison$fits[[2]]$correlation, "spearman")
})
