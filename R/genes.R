# Finding genes among the rows of a matrix.

# One logical for each row, from names, positions or logicals.
row_mask <- function(values, subset_row) {
  rows <- seq_len(nrow(values))
  if (is.null(subset_row)) {
    return(rep(TRUE, nrow(values)))
  }
  if (is.character(subset_row) || is.factor(subset_row)) {
    subset_row <- match_genes(as.character(subset_row), rownames(values), "x")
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

# Where the wanted names stand among those that `source` offers.
match_genes <- function(wanted, offered, source, repeated = character()) {
  missing <- wanted[!wanted %in% offered]
  if (length(missing) > 0) {
    abort(
      "Gene '", missing[1], "' is missing from rownames(", source, ") (",
      counted(length(missing), "needed gene"), " in all). ",
      if (tolower(missing[1]) %in% tolower(offered)) {
        "It is there in another letter case, as mouse and human symbols are. "
      },
      "Add it, under the same name."
    )
  }
  unclear <- c(repeated, offered[duplicated(offered)], NA, "")
  ambiguous <- wanted[wanted %in% unclear]
  if (length(ambiguous) > 0) {
    abort(
      "The gene name '", ambiguous[1], "' is ambiguous, as it is repeated or ",
      "blank. Make the names unique, as with make.unique()."
    )
  }
  match(wanted, offered)
}

# Where some rows of a result's matrix stand in new values.
known_rows <- function(result, rows, values, source) {
  known <- rownames(result)
  if (are_matched_by_name(result, values)) {
    require_same_ids(result, rows, rownames(values), source)
    repeated <- known[duplicated(known)]
    return(match_genes(known[rows], rownames(values), source, repeated))
  }
  if (nrow(values) != nrow(result)) {
    abort(
      "Expected ", counted(nrow(result), "gene"), ", but ", source, " has ",
      nrow(values), ". Genes without names are matched by position, so pass ",
      "all of them, as rows."
    )
  }
  rows
}

are_matched_by_name <- function(result, values) {
  known <- rownames(result)
  offered <- rownames(values)
  !is.null(known) && !is.null(offered) && !is_same_text(known, offered)
}

is_same_text <- function(a, b) identical(as.character(a), as.character(b))

# If most genes were passed over as absent, the rest may match only by chance.
require_same_ids <- function(result, rows, offered, source) {
  needed <- rownames(result)[rowSums(result != 0) > 0]
  if (all(rownames(result)[rows] %in% offered) &&
        length(needed) > 2 * sum(needed %in% offered)) {
    call_python("_analysis:check_ids",
      gene_list(needed), gene_list(offered), source
    )
  }
}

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
