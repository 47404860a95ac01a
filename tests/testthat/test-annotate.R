skip_unless_ready("ggplot2")

symbols <- stats::setNames(paste0("S", 1:120), rownames(values))
found <- discover_modules(values)
sets <- list(First = symbols[found$genes$M1], Rest = symbols[31:120])
named <- annotate(found, sets, symbols = symbols) |>
  relabel_modules(c(M2 = "My <own>"))

test_that("labels and symbols show in printing, tables and files", {
  expect_identical(named$table$label, c("First", "My <own>", ""))
  expect_identical(named$genes, found$genes)
  expect_identical(named$symbols, symbols)
  expect_identical(named$table$hubs[1], toString(symbols[found$genes$M1[1:5]]))
  in_python <- call_python("Modules.summary", list(self = named))
  expect_identical(
    capture.output(print(named))[1:6], strsplit(in_python, "\n")[[1]][1:6]
  )
  hubs <- hub_genes(named, 1)
  expect_identical(hubs$symbol, unname(symbols[hubs$gene]))
  expect_identical(hubs$label, named$table$label)
  expect_identical(enrich(named, sets)$label[1], "First")
  path <- withr::local_tempfile()
  again <- load_modules(save_modules(named, path))
  expect_identical(again[c("table", "symbols")], named[c("table", "symbols")])
  gmt <- read_gene_sets(write_gene_sets(named, path))
  expect_setequal(gmt$M1, sets$First)
  gmt <- read_gene_sets(write_gene_sets(named, path, symbols = FALSE))
  expect_identical(gmt, found$genes)
})

test_that("figures show labels, and select by them", {
  groups <- rep(c("a", "b"), 30)
  figures <- list(
    plot(named, select = "First"), plot_heatmap(values, named),
    plot_loadings(named), plot_module_scores(named, groups),
    plot_enrichment(enrich(named, sets))
  )
  for (figure in figures) {
    path <- withr::local_tempfile()
    withr::with_pdf(path, print(figure), compress = FALSE, useKerning = FALSE)
    page <- readLines(path, warn = FALSE)
    expect_true(any(grepl("M1 First", page, fixed = TRUE, useBytes = TRUE)))
  }
})

test_that("modules are kept, dropped and reordered", {
  kept <- select_modules(named, c("M3", "First"))
  expect_identical(kept$genes, found$genes[c("M3", "M1")])
  expect_equal(predict(kept, values)[, 1], found$scores[, 3], tolerance = 1e-5)
  expect_output(print(kept), "selected from 3 modules")
  expect_named(drop_modules(named, 2)$genes, c("M1", "M3"))
  expect_named(drop_modules(named, c(TRUE, FALSE, TRUE))$genes, "M2")
  expect_named(drop_modules(named, character())$genes, c("M1", "M2", "M3"))
  expect_error(select_modules(named, "M9"), "The labels are 'First'")
  expect_error(relabel_modules(named, "x"), "named by module")
})

test_that("several collections, gene lists and the built-in names work", {
  second <- data.frame(term = "Second", gene = found$genes$M2)
  both <- annotate_modules(found, list(sets, second), symbols = symbols)
  expect_identical(both$table$label, c("First", "Second", ""))
  lists <- annotate(found$genes, sets, symbols = symbols, background = found)
  expect_identical(unique(lists$label), c("First", ""))
  expect_identical(enrich(lists, sets)$overlap[1], length(sets$First))
  expect_warning(annotate(found), "pass their symbols")
  cells <- annotate(discover_modules(myoblasts(), 2))
  expect_match(cells$table$label[2], "Cell cycle")
})

test_that("scores and the figures of components keep labels and symbols", {
  groups <- rep(c("a", "b"), length.out = ncol(values))
  for (scores in list(module_scores(values, named), predict(named, values))) {
    effects <- model_traits(scores, data.frame(group = groups))
    expect_identical(effects$label[effects$module == "M2"], "My <own>")
    expect_s3_class(plot_module_scores(scores, groups, "First"), "ggplot")
  }
  bars <- ggplot2::ggplot_build(plot_loadings(named, 3, select = "First"))
  expect_setequal(
    bars$layout$panel_params[[1]]$y$get_labels(), symbols[found$genes$M1[1:3]]
  )
  points <- plot_scores(named, components = c("My <own>", "M3"))$data
  expect_equal(points$x, as.vector(named$scores[, "M2"]))
})

test_that("the report finds a column of symbols", {
  x <- experiment(logcounts = values)
  SummarizedExperiment::rowData(x)$gene_name <- unname(symbols)
  path <- withr::local_tempfile()
  shows <- function(...) {
    any(grepl("<td>S3</td>", readLines(report(...), warn = FALSE)))
  }
  expect_true(shows(found, path, x = x))
  expect_false(shows(found, path, x = x, annotate = FALSE))
})

test_that("ggplot2's calls of annotate() still give its layers", {
  expect_s3_class(annotate("text", 1, 2, label = "a"), "Layer")
  expect_s3_class(annotate(geom = "point", x = 1, y = 2), "Layer")
  expect_s3_class(annotate(x = 1, y = 2, "point"), "Layer")
})
