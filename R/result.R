# Puts names on the arrays of a record from Python. Its other fields pass as
# they are.
named_record <- function(answer, labels) {
  record <- answer$record
  for (name in names(answer$axes)) {
    values <- record[[name]]
    along <- labels[unlist(answer$axes[[name]])]
    if (is.null(values)) next
    if (!is.matrix(values)) values <- as.vector(values)
    if (length(along) > 0 && is.matrix(values)) rownames(values) <- along[[1]]
    if (length(along) > 0 && !is.matrix(values)) names(values) <- along[[1]]
    if (length(along) > 1) colnames(values) <- along[[2]]
    record[[name]] <- values
  }
  record
}

# The record of a fit, after what prcomp() would have.
new_fit <- function(answer, genes, samples, assay.type) {
  components <- paste0("SPC", seq_len(ncol(answer$record$rotation)))
  record <- named_record(
    answer, list(genes = genes, samples = samples, components = components)
  )
  scores <- record[["x"]]
  support <- rowSums(record$rotation != 0) > 0
  own <- list(
    sdev = if (!is.null(scores)) {
      unname(apply(scores, 2, stats::sd, na.rm = TRUE))
    },
    rotation = record$rotation,
    center = record$center,
    scale = if (is.null(record$scale)) FALSE else record$scale,
    x = with_study(scores, answer$scores$gradspca_study),
    selected = if (is.null(genes)) which(support) else genes[support],
    support = support,
    history = as.data.frame(record$history),
    assay.type = assay.type
  )
  others <- record[setdiff(names(record), names(own))]
  structure(c(own, others), class = "gradspca_fit")
}

named_fit <- function(answer, study) {
  values <- study$values
  new_fit(answer, rownames(values), colnames(values), study$assay.type)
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
