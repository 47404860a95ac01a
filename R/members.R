# Modules in any form as one table, and what that remembers of its data.

# A row for each gene of each module. Only discover_modules() can give none.
as_members <- function(modules) {
  if (is_modules(modules)) {
    return(as.data.frame(modules))
  }
  members <- if (is.data.frame(modules)) modules else listed_members(modules)
  if (!all(c("gene", "module") %in% names(members)) ||
        all(is.na(members$module))) {
    abort(
      "modules must be the result of discover_modules() or find_modules(), a ",
      "data frame with the columns gene and module, labels that are named by ",
      "gene, or a named list of genes. If a merge has added a suffix to the ",
      "columns, rename them."
    )
  }
  if (is.factor(members$gene)) members$gene <- as.character(members$gene)
  members <- without_unassigned(members)
  # A join repeats a row for each of its matches.
  is_repeated <- duplicated(paste(member_keys(members), members[["weight"]]))
  if (any(is_repeated)) members <- members[!is_repeated, ]
  # rbind() keeps the attributes of its first table for the rows of all.
  if (has_origin(members) && is_bound(members)) {
    attributes(members)[c("background", "source", "unclear")] <- NULL
  }
  names <- unique(members$module)
  if (is.character(names) && all(grepl("^M[0-9]+$", names))) {
    # As text, M10 would come before M2.
    members$module <- factor(members$module, names[order(nchar(names), names)])
  }
  members
}

# From WGCNA's result or its labels, or from lists of genes.
listed_members <- function(modules) {
  if (is.list(modules) && all(c("colors", "MEs") %in% names(modules))) {
    modules <- modules$colors
  }
  if (is.atomic(modules) && !is.null(names(modules))) {
    return(data.frame(gene = names(modules), module = unname(modules)))
  }
  if (is.list(modules) && !is.object(modules) && length(modules) > 0) {
    lists <- gene_lists(modules, "modules")
    module <- factor(rep(names(lists), lengths(lists)), names(lists))
    gene <- as.character(unlist(lists, use.names = FALSE))
    structure(data.frame(gene, module), keeps_zero = TRUE)
  }
}

# Less WGCNA's genes in no module, and those that an outer join brings in.
without_unassigned <- function(members) {
  is_zero <- members$module %in% 0 & is.null(attr(members, "keeps_zero"))
  is_grey <- is_zero | members$module %in% c("grey", "gray")
  if (any(is_zero)) {
    warning(
      "Took the label 0 for no module, as in WGCNA. If it is one, pass a ",
      "named list of genes.", call. = FALSE
    )
  }
  if (any(is_grey) && !has_origin(members) && !is_ours(members)) {
    attr(members, "background") <- unique(members$gene)
  }
  is_kept <- !is_grey & !is.na(members$module)
  if (all(is_kept)) members else droplevels(members[is_kept, ])
}

is_ours <- function(members) "hub_rank" %in% names(members)

member_keys <- function(members) {
  paste(members$module, members[["hub_rank"]], members$gene)
}

# The members stand at `rows` among the `genes` of a fit or of modules.
with_origin <- function(members, rows, genes, result, n_modules = NULL) {
  is_unclear <- members$gene %in% c(genes[duplicated(genes)], NA, "")
  unclear <- stats::setNames(rows, member_keys(members))[is_unclear]
  # merge() or a file drops the attributes. Nothing in the data would show that
  # a robust correlation went with them, so it has a column as well.
  if (is_robust(result)) {
    members$found_with <- rep(result$correlation, nrow(members))
  }
  structure(members,
    background = genes[result$fitted], assay.type = result$assay.type,
    conversion = if (is_robust(result) || imputes(result)) {
      unclass(result)[c("correlation", "missing")]
    },
    source = source_of(result, n_modules),
    unclear = if (any(is_unclear)) list(genes = genes, rows = unclear)
  )
}

is_robust <- function(result) {
  isTRUE(result[["correlation"]] %in% c("spearman", "bicor"))
}

# How the modules were found, and one score by which to know their samples.
source_of <- function(result, n_modules) {
  scores <- result[[if (is_modules(result)) "scores" else "x"]]
  settings <- c(
    "lambda", "solver", "nonnegative", "deflate", "tighten", "tol", "gap",
    "random_state", "cautions", "check_input", "remove_depth", "study",
    "min_cohorts"
  )
  marking <- if (is_modules(result)) ncol(scores) else 1
  list(
    marker = if (length(scores) > 0) scores[, marking],
    values = unclass(result)[intersect(settings, names(result))],
    covariates = result[["covariates"]],
    ncomponents = ncol(result[["rotation"]]),
    is_scaled = !isFALSE(result$scale), n_modules = n_modules
  )
}

has_origin <- function(members) !is.null(attr(members, "background"))

# One fit gives each rank of a module to one gene, and each gene to one module.
# Only discover_modules(), which adds kme, puts a gene in several.
is_bound <- function(members) {
  is_single <- !"kme" %in% names(members) && is.null(attr(members, "unclear"))
  is_ours(members) && (
    anyDuplicated(paste(members$module, members$hub_rank)) > 0 ||
      is_single && anyDuplicated(members$gene) > 0 ||
      !all(members$gene %in% attr(members, "background"))
  )
}

# Modules of discover_modules() as they are, and any others as a table.
checked_modules <- function(modules) {
  if (is_modules(modules)) modules else as_members(modules)
}

# Checked modules as Python takes them.
as_module_set <- function(modules) {
  if (is_modules(modules)) {
    return(numbered(modules))
  }
  columns <- c("module", "weight", "hub_rank", "kme", "found_with",
               "symbol", "label", "label_overlap", "label_q", "label_genes",
               "label_source", "runner_up")
  members <- list2DF(as.list(modules)[intersect(columns, names(modules))])
  members$module <- factor(members$module)
  genes <- attr(modules, "unclear")$genes
  typed("module_set",
    members = with_row_names(members, as.character(modules$gene)),
    background = as_text(attr(modules, "background")),
    conversion = attr(modules, "conversion"), source = attr(modules, "source"),
    symbols = attr(modules, "symbols"),
    genes = as_vector(genes), rows = as_vector(recorded_rows(modules, genes))
  )
}

# Those of the given assay, or else of the one that the modules were found in.
module_values <- function(modules, x, assay.type) {
  if (is_modules(modules)) {
    return(new_values(modules, x, assay.type))
  }
  if (is.null(assay.type) && is_experiment(x)) {
    assays <- setdiff(assay_names(x), "counts")
    if (has_origin(modules)) {
      assay.type <- attr(modules, "assay.type")
    } else if (is_ours(modules) && length(assays) > 1) {
      abort(
        "This table of modules does not say which assay they were found in, ",
        "as happens after merge(), rbind(), subset() or a file. Pass ",
        "assay.type, one of: ", toString(assay_names(x)), "."
      )
    } else if (length(assays) == 1 && nzchar(assays)) {
      assay.type <- assays
    }
  }
  expression_matrix(x, assay.type, lazily = TRUE)
}

# Where the members stand among the very genes that were fitted, if their names
# cannot tell.
recorded_rows <- function(members, genes) {
  record <- attr(members, "unclear")
  if (!is.null(record) && is_same_text(record$genes, genes)) {
    rows <- unname(record$rows[member_keys(members)])
    is_clear <- !members$gene %in% c(genes[duplicated(genes)], NA, "")
    rows[is_clear] <- match(members$gene[is_clear], genes)
    if (!anyNA(rows)) rows
  }
}
