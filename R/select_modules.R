#' Keep, drop, reorder or relabel modules
#'
#' `select_modules()` keeps some modules in the order given, and
#' `drop_modules()` leaves some out. The modules keep their names, genes and
#' scores. `relabel_modules()` gives modules your own labels, which a later
#' [annotate()] keeps.
#'
#' Choose modules before you test traits. If you keep those with the smallest
#' p-values and test again, the q-values are too small.
#'
#' @param modules The result of [discover_modules()].
#' @param which Names such as `"M3"`, labels such as `"Microglia"`, positions,
#'   or `TRUE` or `FALSE` for each module.
#' @param labels The new labels, as a vector that is named by module. `""` or
#'   `NA` removes a label.
#'
#' @return The changed modules.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' select_modules(modules, c("M2", "M1"))
#' drop_modules(modules, modules$table$size < 10)
#' relabel_modules(modules, c(M1 = "Early myogenesis"))
#' @export
select_modules <- function(modules, which) {
  changed_modules("select", modules, list(modules = as_choice(which)))
}

#' @rdname select_modules
#' @export
drop_modules <- function(modules, which) {
  changed_modules("drop", modules, list(modules = as_choice(which)))
}

#' @rdname select_modules
#' @export
relabel_modules <- function(modules, labels) {
  changed_modules("relabel", modules, list(labels = as_text(labels)))
}

as_choice <- function(which) {
  if (anyNA(which)) abort("which has a missing value. Leave it out.")
  I(if (is.factor(which)) as.character(which) else unname(c(which, logical())))
}

# Calls a method of Python's Modules that returns others.
changed_modules <- function(method, modules, arguments = list()) {
  require_result(modules, "gradspca_modules", "discover_modules")
  arguments <- c(list(self = modules), arguments)
  changed <- call_python(paste0("Modules.", method), arguments)
  replace(changed, "assay.type", list(modules$assay.type))
}
