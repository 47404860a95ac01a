#' Merge the modules of each family into one
#'
#' Gives fewer and broader modules. A family is a group of modules whose scores
#' correlate at 0.7 or more on average, and the column `family` of the modules'
#' table shows which these are.
#'
#' A merged module is made from its parts as follows:
#' * It has all the genes of its parts.
#' * Its score is the sum of their scores, each weighted by the square root of
#'   its size.
#' * Its core, strength and null strength are those of the first part.
#' * Its stability is the mean of the parts' stabilities, weighted by size.
#' * It keeps a label if the parts with that label have most of its genes. Run
#'   [annotate()] again to label the merged modules afresh.
#'
#' @param modules The result of [discover_modules()].
#'
#' @return The merged modules, named F1, F2 and so on, in the same form as the
#'   result of [discover_modules()].
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' modules <- discover_modules(myoblasts()[1:600, ])
#' merge_modules(modules)
#' @export
merge_modules <- function(modules) changed_modules("merged", modules)
