# Puts the names back on the numbers that Python returned.
new_fit <- function(numbers, genes, samples, assay.type) {
  components <- paste0("SPC", seq_len(ncol(numbers$rotation)))
  by_gene <- function(values) stats::setNames(as.vector(values), genes)
  support <- by_gene(rowSums(numbers$rotation != 0) > 0)
  scores <- numbers[["x"]]
  if (!is.null(scores)) dimnames(scores) <- list(samples, components)
  named <- list(
    sdev = if (!is.null(scores)) unname(apply(scores, 2, stats::sd)),
    rotation = `dimnames<-`(numbers$rotation, list(genes, components)),
    center = by_gene(numbers$center),
    scale = if (is.null(numbers$scale)) FALSE else by_gene(numbers$scale),
    x = scores,
    selected = if (is.null(genes)) which(support) else genes[support],
    support = support,
    fitted = by_gene(numbers$fitted),
    explained_variance_ratio = as.vector(numbers$explained_variance_ratio),
    factor = `rownames<-`(numbers$factor, genes),
    history = as.data.frame(numbers$history),
    assay.type = assay.type
  )
  structure(c(named, numbers$scalars), class = "gradspca_fit")
}
