skip_unless_ready("edgeR")

counts <- round(2^(values / 2 + 6))
group <- rep(c("a", "b"), 30)
dge <- edgeR::DGEList(counts,
  group = group, genes = data.frame(symbol = toupper(rownames(counts)))
)
elist <- methods::new("EList", list(E = values, targets = data.frame(group)))

test_that("a DGEList brings its tables and its offset", {
  dge <- edgeR::calcNormFactors(dge)
  x <- as_experiment(dge)
  expect_equal(SummarizedExperiment::assay(x, "counts"), counts)
  expect_equal(sample_columns(x), as.list(dge$samples))
  expect_equal(SummarizedExperiment::rowData(x)$symbol, dge$genes$symbol)
  for (offset in list(1:60, edgeR::makeCompressedMatrix(1:60, dim(counts)))) {
    dge$offset <- offset
    expect_equal(unname(expression_matrix(dge, "offset")), col(counts))
  }
  expect_identical(as_experiment(values), values)
})

test_that("a DGEList holds raw counts, and a fit says so", {
  expect_error(fit(dge, 1, lambda = 0.5), "prepare_counts")
})

test_that("an EList is fitted as its matrix is, with its targets", {
  expect_equal(fit(elist, 3, lambda = 0.5), reference)
  modules <- discover_modules(elist, 2, covariates = "group")
  expect_equal(
    modules$weights, discover_modules(values, 2, covariates = group)$weights
  )
  expect_equal(predict(modules, elist), modules$scores, ignore_attr = TRUE)
  of_assay <- fit(experiment(vst = values), 3, lambda = 0.5)
  expect_equal(predict(of_assay, elist), reference$x)
  expect_error(fit(elist, assay.type = "counts"), "Choose from: E")
  expect_s4_class(runSparsePCA(elist, 1, lambda = 0.5), "SingleCellExperiment")
})

test_that("a Seurat object gives its data, and takes a reduction", {
  skip_if_not_installed("SeuratObject")
  x <- SeuratObject::pbmc_small
  data <- x[["RNA"]]@data
  expect_identical(expression_matrix(x), data)
  expect_identical(expression_matrix(x, "counts"), x[["RNA"]]@counts)
  expect_equal(sample_labels(x, "groups", "groups"), unname(x$groups))
  result <- fit(data, 2, lambda = 0.7)
  x <- runModules(runSparsePCA(x, 2, lambda = 0.7), 1)
  expect_equal(SeuratObject::Embeddings(x, "SPCA"), result$x,
    ignore_attr = TRUE
  )
  modules <- SeuratObject::Misc(x, "gradspca")$Modules
  expect_equal(SeuratObject::Loadings(x, "Modules")[, 1], modules$weights[, 1])
  expect_equal(predict(result, x), result$x)
})

test_that("an integrated Seurat assay gives way to the measured one", {
  skip_if_not_installed("SeuratObject")
  x <- SeuratObject::pbmc_small
  data <- x[["RNA"]]@data
  x[["integrated"]] <- SeuratObject::CreateAssayObject(data = data * 2)
  SeuratObject::DefaultAssay(x) <- "integrated"
  expect_identical(expression_matrix(x), data)
  names(x@assays)[1] <- "other"
  expect_error(expression_matrix(x), "correlated by the integration")
})

test_that("Seurat 5's layers are read, unless they are split", {
  skip_if_not_installed("SeuratObject")
  saved <- readRDS(test_path("seurat5.rds"))
  expect_equal(as.matrix(expression_matrix(saved$joined)), saved$data)
  expect_equal(assay_names(saved$joined), c("data", "counts"))
  expect_equal(choose_assay(saved$raw, NULL), "counts")
  expect_error(fit(saved$split), "JoinLayers")
})
