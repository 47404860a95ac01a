# Modules of any kind and data, under names that Python can match.

# The `cohort`, and the arguments in `given` as `by_sample`.
as_cohort <- function(modules, x, assay.type, given = list()) {
  if (is_modules(modules)) {
    values <- new_values(modules, x, assay.type)
    is_by_place <- !are_matched_by_name(modules$weights, values)
    if (is_by_place) known_rows(modules$weights, NULL, values, "x")
    genes <- gene_labels(if (is_by_place) modules$weights else values)
  } else {
    modules <- as_members(modules)
    values <- recorded_values(x, modules, assay.type)
    genes <- gene_labels(values)
    if (!is.null(recorded_rows(modules, genes))) genes <- distinct(genes)
  }
  parts <- annotated(values, x, given)
  parts$data$genes <- text_list(genes)
  cohort <- list(
    modules = modules_for_python(modules, gene_labels(values)),
    data = parts$data
  )
  list(cohort = cohort, by_sample = parts$by_sample, values = values)
}

distinct <- function(genes) make.unique(paste(genes))

# `offered` are the genes of the data, among which a table may know its rows.
modules_for_python <- function(modules, offered = NULL) {
  if (is_modules(modules)) {
    return(list(
      record = modules_record(modules),
      genes = text_list(gene_labels(modules$weights)),
      samples = text_list(rownames(modules$scores))
    ))
  }
  modules <- as_members(modules)
  genes <- modules$gene
  background <- attr(modules, "background")
  rows <- recorded_rows(modules, offered)
  if (!is.null(rows)) {
    genes <- distinct(offered)[rows]
    background <- distinct(offered)[offered %in% background]
  } else if (!is.null(offered)) {
    require_clear_names(modules, offered)
  }
  columns <- c("module", "weight", "hub_rank", "kme", "found_with")
  list(
    columns = frame_for_python(modules[intersect(columns, names(modules))]),
    genes = text_list(genes), background = gene_list(background),
    conversion = attr(modules, "conversion"),
    source = source_for_python(attr(modules, "source"))
  )
}

source_for_python <- function(source) {
  if (!is.null(source)) {
    source["covariates"] <- list(text_list(source$covariates))
    source["samples"] <- list(text_list(names(source$marker)))
    source[names(source) != "n_members"]
  }
}

# Runs the Python function of that name. `given` has its arguments that describe
# samples, and `options` the others.
call_on_cohort <- function(name, modules, x, assay.type, given, options) {
  parts <- as_cohort(modules, x, assay.type, given)
  do.call(call_python, c(
    list("_cohorts:run_on_cohort", name, parts$cohort, parts$by_sample),
    list(interactive()), options
  ))
}

# A result's table, which keeps its settings and warnings for the report.
result_frame <- function(answer, is_by_module = TRUE) {
  table <- new_frame(answer$columns)
  if (is_by_module) rownames(table) <- table$module
  counts <- c("present", "absent", "size", "n", "n_level")
  for (name in intersect(counts, names(table))) {
    table[[name]] <- as.integer(table[[name]])
  }
  structure(table, about = answer$about)
}
