# Puts the names back on the numbers that Python returned.
new_fit <- function(numbers, genes, samples, assay.type) {
  components <- paste0("SPC", seq_len(ncol(numbers$rotation)))
  by_gene <- function(values) {
    if (!is.null(values)) stats::setNames(as.vector(values), genes)
  }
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

named_fit <- function(numbers, study, samples = TRUE) {
  values <- study$values
  new_fit(
    numbers, rownames(values), colnames(values)[samples], study$assay.type
  )
}

# A data frame from Python's columns, under R's name for the penalty.
new_frame <- function(columns, rows = NULL) {
  names(columns)[names(columns) == "lam"] <- "lambda"
  columns <- lapply(columns, function(column) {
    if (is.list(column)) column[lengths(column) == 0] <- NA_character_
    if (is.list(column)) as.character(unlist(column)) else as.vector(column)
  })
  data.frame(columns, row.names = rows, check.names = FALSE)
}

# Names, or positions if there are none.
gene_labels <- function(rotation) {
  names <- rownames(rotation)
  if (is.null(names)) seq_len(nrow(rotation)) else names
}
