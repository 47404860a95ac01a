skip_unless_ready()

modules <- discover_modules(values)
scores <- unclass(without_study(modules$scores))
group <- rep(c("a", "b"), 30)

as_seurat <- function(values) {
  counts <- Matrix::Matrix(round(2^values), sparse = TRUE)
  x <- SeuratObject::CreateSeuratObject(counts)
  x <- SeuratObject::SetAssayData(x, "data", new.data = values)
  x@meta.data <- data.frame(group, row.names = colnames(values))
  x
}

as_sce <- function(values) {
  SingleCellExperiment::SingleCellExperiment(list(logcounts = values),
    colData = data.frame(group)
  )
}

containers <- list(SingleCellExperiment = as_sce)
if (requireNamespace("SeuratObject", quietly = TRUE)) {
  containers$Seurat <- as_seurat
}

for (kind in names(containers)) {
  make <- containers[[kind]]
  columns <- function(x) {
    grep("_RNA", names(sample_columns(x)), invert = TRUE, value = TRUE)
  }

  test_that(paste("a second run does not remove its own scores in a", kind), {
    x <- make(values)
    first <- runModules(x, covariates = parts_of(x)$samples)
    second <- runModules(first, covariates = parts_of(first)$samples)
    expect_identical(stored_modules(second)$genes, stored_modules(first)$genes)
  })

  test_that(paste("a second run replaces the first in a", kind), {
    x <- runModules(make(values))
    expect_equal(columns(x), c("group", "M1", "M2", "M3"))
    expect_equal(x$M3, scores[, "M3"], ignore_attr = TRUE)
    parts <- c("genes", "scores", "table", "kme")
    expect_equal(stored_modules(x)[parts], modules[parts], tolerance = 1e-6)
    x$old_M1 <- x$M1
    x <- runModules(x[, 11:60], 1, name = "mine")
    x <- runModules(x, 2, subset_row = 13:120)
    expect_equal(columns(x), c("group", "old_M1", "mine_M1", "M1", "M2"))
    found <- stored_modules(x)
    expect_equal(x$M1, found$scores[, "M1"], ignore_attr = TRUE)
    expect_equal(found$kme, cor(t(values[, 11:60]), found$scores),
      tolerance = 1e-5
    )
    expect_warning(x <- runModules(x, subset_row = 30:120), "Found no modules")
    expect_equal(columns(x), c("group", "old_M1", "mine_M1"))
    expect_equal(stored_modules(x)$n_modules, 0)
  })

  test_that(paste("the user's columns and genes keep their names in a", kind), {
    x <- make(values)
    x$M2 <- 1:60 / 7
    x$M1 <- group
    for (count in 3:2) {
      expect_warning(x <- runModules(x, count), "'M1' is already the name")
    }
    expect_equal(columns(x), c("group", "M2", "M1", paste0("gradspca_M", 1:2)))
    expect_equal(unname(x$M2), 1:60 / 7)
    x <- make(`rownames<-`(values, c(rownames(values)[-120], "M1")))
    expect_warning(x <- runModules(x, 1), "name of a gene")
    expect_equal(columns(x), c("group", "gradspca_M1"))
  })

  test_that(paste("the scores are no traits in a", kind), {
    x <- runModules(make(values))
    sheet <- sample_columns(x)[columns(x)]
    expect_equal(unique(model_traits(stored_modules(x), sheet)$trait), "group")
  })

  test_that(paste("any modules can be stored in a", kind), {
    mine <- relabel_modules(select_modules(modules, c(3, 1)), c(M3 = "Mine"))
    x <- store_modules(runModules(make(values))[1:100, 5:40], mine)
    expect_equal(columns(x), c("group", "M3", "M1"))
    expect_equal(x$M3, scores[5:40, "M3"], ignore_attr = TRUE)
    expect_equal(stored_modules(x)$table$label, c("Mine", ""))
    expect_equal(rownames(stored_modules(x[, 1:3])$scores), paste0("s", 5:7))
    x <- store_modules(x, merge_modules(modules))
    expect_equal(columns(x), c("group", "F1", "F2", "F3"))
    few <- discover_modules(values[, 1:30])
    expect_error(store_modules(x, few), "no scores for some")
    other <- make(`rownames<-`(values, toupper(rownames(values))))
    expect_error(store_modules(other, modules), "same kind of row names")
    expect_error(stored_modules(other), "holds no modules")
  })
}

test_that("genes are matched by name, or without names by position", {
  fewer <- discover_modules(values[1:100, ])
  x <- store_modules(as_sce(values[120:1, ]), fewer)
  genes <- SummarizedExperiment::rowData(x)
  expect_equal(genes$Modules_weights[120:21, ], fewer$weights)
  expect_true(all(genes$Modules_weights[1:20, ] == 0))
  expect_true(all(is.na(genes$Modules_kme[1:20, ])))
  x <- runModules(runModules(as_sce(unname(values))), 1)
  expect_equal(names(sample_columns(x)), c("group", "M1"))
  expect_equal(
    SummarizedExperiment::rowData(x)$Modules_kme[, 1], unname(modules$kme[, 1]),
    tolerance = 1e-6
  )
})

test_that("Seurat finds the scores by name, also without their reduction", {
  skip_if_not_installed("SeuratObject")
  x <- runModules(runModules(as_seurat(values)), name = "mine")
  fetched <- SeuratObject::FetchData(x, c("M1", "mine_M2", "Modules_3"))
  expect_equal(as.matrix(fetched), scores, ignore_attr = TRUE, tolerance = 1e-6)
  x@reductions <- list()
  x <- runModules(runModules(x, 1), 1, name = "mine")
  expect_equal(names(x[[]]), c("group", "M1", "mine_M1"))
})

test_that("scater colours by a module", {
  skip_if_not_installed("scater")
  x <- runModules(runModules(as_sce(values)))
  figure <- scater::plotReducedDim(x, "Modules", colour_by = "M3")
  expect_equal(figure$data$colour_by, scores[, "M3"], ignore_attr = TRUE)
})
