# Fits and modules as plain lists, from Python's record of them and back.

is_modules <- function(value) inherits(value, "gradspca_modules")

is_result <- function(x) inherits(x, c("gradspca_fit", "gradspca_modules"))

# Puts the `labels` on the arrays of a record, along their `axes`.
named_record <- function(record, axes, labels) {
  for (name in names(Filter(length, axes))) {
    along <- unname(labels[unlist(axes[[name]])])
    if (is.matrix(record[[name]])) {
      rownames(record[[name]]) <- along[[1]]
      if (length(along) > 1) colnames(record[[name]]) <- along[[2]]
    } else if (!is.null(record[[name]])) {
      names(record[[name]]) <- along[[1]]
    }
  }
  record
}

# What prcomp() would have comes first.
new_fit <- function(record, axes, labels, study) {
  record <- named_record(record, axes, labels)
  scores <- record[["x"]]
  support <- rowSums(record$rotation != 0) > 0
  own <- list(
    sdev = if (!is.null(scores)) {
      unname(apply(scores, 2, stats::sd, na.rm = TRUE))
    },
    rotation = record$rotation,
    center = record$center,
    scale = if (is.null(record$scale)) FALSE else record$scale,
    x = with_study(scores, study),
    selected = gene_labels(record$rotation)[support],
    support = support, history = record$history, assay.type = record$assay.type
  )
  others <- record[setdiff(names(record), names(own))]
  structure(c(own, others), class = "gradspca_fit")
}

new_modules <- function(record, axes, labels, study) {
  record <- named_record(record, axes, labels)
  genes <- gene_labels(record$weights)
  members <- lapply(member_rows(record$weights), function(rows) genes[rows])
  hubs <- vapply(lapply(named_genes(record), utils::head, 5), toString, "")
  record$table$hubs <- unname(hubs)
  own <- list(
    genes = members, scores = with_study(record$scores, study),
    table = record$table, n_modules = length(members),
    covariates = record$covariates, terms = record$terms,
    assay.type = record$assay.type
  )
  others <- record[setdiff(names(record), names(own))]
  structure(c(own, others), class = "gradspca_modules")
}

# The names cross once, and not with each array.
result_parts <- function(result) {
  fields <- lapply(unclass(result), function(field) {
    if (is.atomic(field)) unname(without_study(field)) else field
  })
  fields[c("genes", "selected")] <- NULL
  typed(sub("gradspca_", "", class(result)[1]),
    fields = fields, genes = as_vector(rownames(result$loadings)),
    samples = as_vector(rownames(result$scores))
  )
}

# Genes without names get their positions for names, as R counts them.
numbered <- function(result) {
  part <- if (is_modules(result)) "weights" else "rotation"
  rownames(result[[part]]) <- gene_labels(result[[part]])
  result
}

# For each module, the rows of its genes by falling weight.
member_rows <- function(weights) {
  names <- as.character(colnames(weights))
  lapply(stats::setNames(seq_along(names), names), function(module) {
    weight <- unname(weights[, module])
    rows <- which(weight != 0)
    rows[order(-weight[rows])]
  })
}

# Names, or positions if there are none.
gene_labels <- function(rotation) {
  names <- rownames(rotation)
  if (is.null(names)) seq_len(nrow(rotation)) else names
}
