# Labels of modules and symbols of genes, as printing and figures show them.

# Named by module, from a result, a table with `module` and `label`, or scores.
module_labels <- function(x) {
  if (is_modules(x)) x <- names_as_column(x$table, "module")
  if (!is.data.frame(x) || !all(c("module", "label") %in% names(x))) {
    return(c(character(), attr(x, "labels", exact = TRUE)))
  }
  pairs <- unique(x[c("module", "label")])
  # A user's own column of this name may describe the genes.
  if (anyDuplicated(pairs$module) || is.numeric(pairs$label)) {
    return(character())
  }
  labels <- gsub("\\s+", " ", as.character(pairs$label))
  stats::setNames(replace(labels, is.na(labels), ""), pairs$module)
}

# Such as "M4 Oligodendrocytes", or only "M5".
module_titles <- function(names, labels, longest = 40) {
  own <- unname(labels[match(as.character(names), names(labels))])
  own <- vapply(replace(own, is.na(own), ""), toString, "", width = longest)
  trimws(paste(names, own), "right")
}

# The same in lines that fit above a narrow panel.
panel_titles <- function(names, labels) {
  lines <- strwrap(module_titles(names, labels), 23, simplify = FALSE)
  vapply(lines, paste, "", collapse = "\n")
}

symbols_or_ids <- function(genes, symbols) {
  symbols <- as.character(symbols)
  is_known <- which(!is.na(symbols) & nzchar(symbols))
  replace(as.character(genes), is_known, symbols[is_known])
}

# Each module's genes by falling weight, under their symbols.
named_genes <- function(modules) {
  names <- symbols_or_ids(gene_labels(modules$weights), modules[["symbols"]])
  lapply(member_rows(modules$weights), function(rows) names[rows])
}
