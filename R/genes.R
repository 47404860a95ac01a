# Finding genes among the rows of a matrix.

# One logical for each row, from names, positions or logicals.
row_mask <- function(values, subset_row) {
  rows <- seq_len(nrow(values))
  if (is.null(subset_row)) {
    return(rep(TRUE, nrow(values)))
  }
  if (is.character(subset_row) || is.factor(subset_row)) {
    subset_row <- 1 + call_python("data._genes.find_genes", list(
      names = as_index(unique(as.character(subset_row))),
      offered = as_index(rownames(values), nrow(values)), source = "x"
    ))
  }
  is_valid <- if (is.logical(subset_row)) {
    length(subset_row) == nrow(values) && !anyNA(subset_row)
  } else {
    is.numeric(subset_row) &&
      (all(subset_row %in% rows) || all(-subset_row %in% rows))
  }
  if (!is_valid) {
    abort(
      "subset_row must be gene names, positions from 1 to ", nrow(values),
      ", or one TRUE or FALSE for each gene, but it has ",
      counted(length(subset_row), paste(typeof(subset_row), "value")), ": ",
      toString(utils::head(subset_row, 20), width = 40), "."
    )
  }
  rows %in% rows[subset_row]
}

# The names that new values go by. Where they or a result have none, genes are
# matched by position, which Python refuses if their numbers differ.
offered_genes <- function(values, result) {
  known <- if (is_result(result)) result$loadings else values
  are_named <- !is.null(rownames(known)) && !is.null(rownames(values))
  if (!is_result(result) || are_named) {
    as.character(gene_labels(values))
  } else if (nrow(known) == nrow(values)) {
    as.character(gene_labels(known))
  }
}

# Where some `rows` of the `known` genes stand among those offered, or NULL if
# a repeated or blank name leaves that to Python.
plain_rows <- function(known, rows, offered) {
  if (is_same_text(known, offered)) {
    return(rows)
  }
  unclear <- c(known[duplicated(known)], offered[duplicated(offered)], NA, "")
  if (!any(known[rows] %in% unclear)) match(known[rows], offered)
}

is_same_text <- function(a, b) identical(as.character(a), as.character(b))

# The values of a named vector for these genes, as text, NA where it has none.
by_gene_name <- function(values, genes, argument) {
  pairs <- data.frame(
    gene = as.character(names(values))[seq_along(values)],
    value = as.character(values)
  )
  known <- unique(pairs[pairs$gene %in% genes & !is.na(pairs$value), ])
  if (nrow(known) == 0) {
    abort(
      argument, " names none of the genes. They look like ",
      toString(utils::head(genes, 3)), ", and its names like ",
      toString(utils::head(pairs$gene, 3)), ". Name it by the same kind of id."
    )
  }
  if (anyDuplicated(known$gene)) {
    abort(
      argument, " gives gene '", known$gene[anyDuplicated(known$gene)],
      "' two values. Keep one for each gene."
    )
  }
  known$value[match(genes, known$gene)]
}
