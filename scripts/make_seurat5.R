# Writes the tests' objects of Seurat 5, which older releases cannot make.

library(SeuratObject)
stopifnot(packageVersion("SeuratObject") >= "5")
set.seed(1)
counts <- matrix(rpois(12 * 10, 2), 12,
  dimnames = list(paste0("g", 1:12), paste0("c", 1:10))
)
counts <- methods::as(counts, "CsparseMatrix")
raw <- CreateSeuratObject(counts)
raw$batch <- rep(c("a", "b"), 5)
normalised <- raw
LayerData(normalised, "data") <- log1p(counts)
LayerData(normalised, "scale.data") <- as.matrix(counts[3:5, ])
split <- normalised
split[["RNA"]] <- split(split[["RNA"]], f = split$batch)
joined <- JoinLayers(split)
saveRDS(
  list(
    raw = raw, split = split, joined = joined,
    data = as.matrix(LayerData(joined, "data"))
  ),
  "tests/testthat/seurat5.rds",
  compress = "xz"
)
