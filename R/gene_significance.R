#' Each gene's association with traits
#'
#' Tests how each gene goes with each trait, as [model_traits()] does for
#' modules. The column `r` is what WGCNA calls gene significance (GS): the
#' gene's correlation with the trait, here after any covariates. With `modules`,
#' the table also says which module each gene is in, like the `geneInfo` table
#' of WGCNA's tutorial. [plot_membership()] draws it.
#'
#' The model is that of [model_traits()]. It adjusts for what [prepare_counts()]
#' removed, for the depth of cells, and with `modules` for what their search
#' removed. Their donors are used too. An NA leaves that sample out for that
#' gene only. Two things differ from the test of a module:
#'
#' * The variance between donors is rounded, by about a tenth, so that genes can
#'   share the work.
#' * If over a tenth of the samples have a gene's lowest value, as with the
#'   zeros of cells, its error is at least that of [lm()]. A small group may be
#'   all zeros by chance.
#'
#' Each gene's variance comes from that gene alone. With only a few samples in a
#' group, limma, edgeR and DESeq2 have more power, since they share information
#' between genes.
#'
#' @inheritParams model_traits
#' @param x Genes by samples, on a log scale: anything that [fit()] takes, or a
#'   named list of cohorts. Sparse values stay sparse, and those in a file are
#'   loaded.
#' @param modules The result of [discover_modules()], or any other modules that
#'   [module_scores()] takes.
#' @param assay.type The assay. By default, the one that the modules were found
#'   in, or else as for [fit()].
#' @param check_input Whether to refuse data that looks like raw counts, or
#'   transposed.
#'
#' @return A data frame with a row for each `gene`, `trait` and `level`, and the
#'   columns of [model_traits()]. Traits come in the order given, each with its
#'   genes by rising `p`. The `estimate` is in the units of the data, so for two
#'   groups in log2 values it is the log2 fold change. `q` is Benjamini and
#'   Hochberg's over the genes, for each trait and level on its own. A gene that
#'   does not vary has NaN.
#'
#'   With `modules` there are also the gene's `module` (`""` for none) and its
#'   `kme` there, and after [annotate()] its `symbol` and the module's `label`.
#'   A gene in several modules stands under the one with the highest kME, and
#'   `other_modules` lists the rest.
#'
#'   With cohorts, estimates are in standard deviations of the gene within a
#'   cohort. The combined rows come first, and then those of each `cohort`.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' cells <- myoblasts()[1:600, ]
#' modules <- discover_modules(cells)
#' genes <- gene_significance(cells, "medium", modules = modules)
#' head(genes[c("gene", "module", "kme", "r", "q")])
#' @export
gene_significance <- function(x, traits, ..., modules = NULL, samples = NULL,
                              covariates = NULL, reference = NULL,
                              blocks = NULL, assay.type = NULL,
                              confidence = 0.95, check_input = TRUE) {
  reference <- reference_levels(reference)
  call <- if (is.null(modules)) call_on_genes else call_on_modules
  genes <- call("gene_significance", own_arguments())
  # Genes without names go by their positions, which Python counts from 0.
  if (is.numeric(genes$gene)) genes$gene <- genes$gene + 1L
  genes
}

# For the functions that read all genes of `x`, and so have no subset_row.
call_on_genes <- function(name, arguments) {
  read <- function(x, assay.type) {
    assay <- choose_assay(x, assay.type)
    list(values = expression_matrix(x, assay, lazily = TRUE), assay = assay)
  }
  if (is_plain_list(arguments[["x"]])) {
    arguments <- with_cohorts(arguments, read)
  } else {
    part <- read(arguments[["x"]], arguments[["assay.type"]])
    arguments <- with_data(replace(arguments, "assay.type", list(NULL)),
                           part$values)
  }
  call_python(name, arguments)
}
