# From the record of Python's modules to R's list, and back.

is_modules <- function(value) inherits(value, "gradspca_modules")

new_modules <- function(answer, genes, samples, assay.type) {
  names <- as.character(answer$names)
  record <- named_record(
    answer, list(genes = genes, samples = samples, modules = names)
  )
  labels <- gene_labels(record$weights)
  members <- lapply(member_rows(record$weights), function(rows) labels[rows])
  table <- new_frame(record$table, names)
  table$size <- as.integer(table$size)
  table$hubs <- hub_text(members)
  terms <- new_frame(record$terms)
  own <- list(
    genes = members,
    scores = with_study(record$scores, answer$scores$gradspca_study),
    table = table, n_modules = length(names),
    covariates = as.character(record$covariates), terms = terms,
    assay.type = assay.type
  )
  others <- record[setdiff(names(record), c(names(own), "layer"))]
  structure(c(own, others), class = "gradspca_modules")
}

modules_record <- function(modules) {
  record <- lapply(unclass(modules), without_study)
  record$genes <- NULL
  record$names <- text_list(rownames(modules$table))
  if (is.null(rownames(modules$weights))) {
    # Python counts from 0.
    record$table$hubs <- hub_text(lapply(modules$genes, `-`, 1L))
  }
  for (name in c("table", "terms")) {
    record[[name]] <- lapply(record[[name]], function(column) {
      is_text <- is.character(column) || is.factor(column)
      if (is_text) text_list(column) else as.array(column)
    })
  }
  if (is.character(modules$assay.type)) record$layer <- modules$assay.type
  record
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

hub_text <- function(members, shown = 5) {
  unname(vapply(members, function(own) toString(utils::head(own, shown)), ""))
}
