skip_unless_ready()

scores <- module_scores(values, find_modules(reference))
traits <- data.frame(age = unname(values[1, ]), dx = rep(c("a", "b", "b"), 20))
expected <- associate_traits(scores, traits)
shuffled <- order(values[50, ])

sheet_of <- function(ids) cbind(traits, who = ids)[shuffled, ]

tested <- function(sheet, samples = colnames(values)) {
  associate_traits(`rownames<-`(scores, samples), sheet)
}

test_that("a sheet is matched by its column of ids", {
  sheet <- sheet_of(colnames(values))
  expect_equal(tested(sheet), expected)
  expect_equal(tested(S4Vectors::DataFrame(sheet, row.names = NULL)), expected)
  expect_equal(tested(rbind(list(0, "z", "spare"), sheet)), expected)
  expect_equal(tested(sheet_of(factor(paste0(" s", 1:60)))), expected)
  ids <- c(paste0(1:55, "-a"), "_b", ".1c", ".d", "e f+", "g_h")
  expect_equal(tested(sheet_of(ids), make.names(ids)), expected)
  expect_equal(tested(sheet_of(make.names(ids)), ids), expected)
  numbers <- 1:60 * 100000L
  expect_equal(tested(sheet_of(numbers + 0), paste0("X", numbers)), expected)
  by_row_names <- `rownames<-`(traits, 101:160)[shuffled, ]
  expect_equal(tested(by_row_names, as.character(101:160)), expected)
})

test_that("ids that do not all match are never taken by position", {
  sheet <- sheet_of(c("s01", colnames(values)[-1]))
  expect_error(tested(sheet), "'s1' is missing from column 'who'.*'s01'")
  sheet <- cbind(sheet_of(colnames(values)), control = colnames(values))
  expect_error(tested(sheet), "different orders")
  expect_error(tested(traits[-1, ]), "59 rows")
  sheet <- cbind(traits, sample = colnames(values))
  expect_warning(found <- tested(sheet, NULL), "does not name its samples")
  expect_equal(found, expected, ignore_attr = "about")
  ranked <- cbind(traits, rank = shuffled)
  expect_warning(found <- tested(ranked, as.character(1:60)), "column 'rank'")
  expect_true("rank" %in% found$trait)
})

test_that("covariates and figures take such a sheet", {
  sheet <- sheet_of(colnames(values))[c("who", "dx")]
  counts <- round(exp(values / 2 + 5))
  prepared <- function(x) {
    prepare_counts(counts, covariates = x, verbose = FALSE)
  }
  expect_equal(prepared(sheet), prepared(traits["dx"]))
  found <- discover_modules(values, covariates = sheet)
  expect_equal(found$covariates, "dx")
  expect_equal(predict(found, values[, 1:5], covariates = sheet),
    found$scores[1:5, ],
    ignore_attr = TRUE
  )
  expect_equal(
    plot_module_scores(scores, sheet)$data,
    plot_module_scores(scores, traits$dx)$data
  )
})

test_that("a handled table gives the same, or asks for what it lost", {
  study <- experiment(logcounts = values[, 60:1], other = unname(values))
  result <- fit(study, 3, lambda = 0.5, assay.type = "other")
  modules <- find_modules(result)
  sets <- list(a = paste0("g", 1:14), b = paste0("g", 9:99))
  notes <- data.frame(gene = c("g1", rownames(values)), note = 0:120)
  text <- utils::capture.output(utils::write.csv(modules))
  for (table in list(
    merge(modules, notes), merge(modules, notes, all = TRUE),
    subset(modules, TRUE), utils::read.csv(text = text)
  )) {
    expect_error(module_scores(study, table), "Pass assay.type")
    expect_error(enrich(table, sets), "as background")
    expect_equal(
      module_scores(study, table, "other"), module_scores(study, modules)
    )
    expect_equal(
      plot_heatmap(study, table, assay.type = "other")$data,
      plot_heatmap(study, modules)$data
    )
    expect_equal(
      enrich(table, sets, background = result)$p, enrich(modules, sets)$p
    )
  }
  other <- find_modules(fit(study, 1, lambda = 0.6))
  other$module <- "B"
  expect_error(module_scores(study, rbind(modules, other)), "assay.type")
  expect_error(enrich(rbind(modules, other), sets), "background")
})

test_that("a repeated name works on the genes that were fitted", {
  odd <- values
  rownames(odd)[c(1, 2, 13, 14, 100)] <- c("1-Mar", "1-Mar", NA, "", "g21")
  result <- fit(odd, 3, lambda = 0.5)
  modules <- find_modules(result)
  expect_equal(module_scores(odd, modules), scores)
  expect_equal(predict(result, odd), result$x)
  expect_equal(nrow(plot_heatmap(odd, modules)$data), 25^2)
  expect_no_error(ggplot2::ggplot_build(plot_loadings(result)))
  labels <- setNames(rep(c("x", "y"), 60), rownames(odd))
  expect_equal(cross_tabulate(modules, labels)["M1", ], c(x = 6, y = 6))
  expect_error(module_scores(odd[120:1, ], modules), "ambiguous")
  expect_error(module_scores(odd, subset(modules, TRUE)), "make.unique")
  found <- discover_modules(odd)
  expect_equal(nrow(module_scores(odd, hub_genes(found, 20))), 60)
})

test_that("another species is refused despite a chance match", {
  other <- `rownames<-`(values, c("g1", paste0("G", 2:120)))
  found <- discover_modules(values)
  expect_error(predict(found, other), "letter case")
  expect_error(plot_heatmap(other, found), "letter case")
  expect_error(predict(reference, other), "letter case")
  expect_error(enrich(found, list(a = rownames(other))), "letter case.*rename")
})

test_that("a file without descriptions, or a damaged one, says so", {
  path <- withr::local_tempfile()
  writeLines(c("a\tCDK1\tTOP2A", "b\tMYH3\tDES"), path)
  expect_error(read_gene_sets(path), "descriptions=FALSE")
  expect_equal(read_gene_sets(path, FALSE)$b, c("MYH3", "DES"))
  bytes <- readBin(save_fit(reference, path), "raw", 1e6)
  place <- max(grepRaw("center.npy", bytes, fixed = TRUE, all = TRUE)) + 8
  writeBin(replace(bytes, place, xor(bytes[place], as.raw(64))), path)
  expect_error(load_fit(path), "damaged")
})
