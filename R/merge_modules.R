#' One module for each family
#'
#' Joins the modules that share a `family` in their table, whose scores
#' correlate at 0.7 on average. A family's score is the sum of its modules',
#' each times the root of its size. Its core, strength and null are those of its
#' first module, and its stability is their mean by size. It keeps a label if
#' the modules with that label have most of its genes.
#'
#' @param modules The result of [discover_modules()].
#'
#' @return Modules as from [discover_modules()], named F1, F2 and so on.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' merge_modules(modules)
#' @export
merge_modules <- function(modules) changed_modules("merged", modules)
