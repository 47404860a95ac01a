#' Print a sparse PCA
#'
#' Shows whether the fit converged, and each component's number of genes,
#' variance explained and top genes.
#'
#' @param x The result of [fit()].
#' @param ... Ignored.
#'
#' @return `x`, invisibly.
#'
#' @examplesIf is_ready("SummarizedExperiment")
#' print(fit(myoblasts(), ncomponents = 3))
#' @export
print.gradspca_fit <- function(x, ...) {
  count <- function(number) format(number, big.mark = ",")
  writeLines(c(
    sprintf(
      "Sparse PCA: %s of %s genes%s, lambda = %.4g",
      count(length(x$selected)), count(nrow(x$rotation)),
      if (x$n_samples > 0) paste(" in", count(x$n_samples), "samples") else "",
      x$lambda
    ),
    certificate_lines(x),
    "",
    sprintf("%-6s%6s  %8s  %s", "", "genes", "variance", "top genes"),
    sprintf(
      "%-6s%6s  %7.3g%%  %s",
      colnames(x$rotation), count(colSums(x$rotation != 0)),
      100 * x$explained_variance_ratio, apply(x$rotation, 2, top_genes)
    ),
    if (x$nearly_tied) near_tie_note,
    pile_note(x$piled),
    if (has_remark(x, "copies")) c("", strwrap(x$remarks$copies, 81))
  ))
  invisible(x)
}

certificate_lines <- function(x) {
  if (is.na(x$gap)) {
    return(sprintf("The online solver \"%s\" gives no certificate.", x$solver))
  }
  # A result that was saved by an earlier release has no `nonnegative`.
  is_variant <- isTRUE(x$nonnegative) || x$deflate || x$tighten
  c(
    sprintf(
      "Objective %.6g, optimum at most %.6g: gap %.2g (%s)",
      x$objective, x$dual_bound, x$gap, verdict(x)
    ),
    if (is_variant || has_remark(x, "matrix")) {
      paste0("The gap certifies ", x$certifies, ".")
    }
  )
}

verdict <- function(x) {
  if (x$converged) "converged" else sprintf("NOT converged to tol = %g", x$tol)
}

# An older saved result has no `remarks`.
has_remark <- function(x, name) isTRUE(nzchar(x[["remarks"]][[name]]))

near_tie_note <- c(
  "",
  "One component is not well determined: a direction that was left out has",
  "nearly the same weight in the solution. Try one component more or fewer."
)

# A result that was saved by an earlier release has no `piled`.
pile_note <- function(piled) {
  if (isTRUE(nzchar(piled))) {
    c("", strwrap(width = 81, paste(
      piled, "pile up: each lies mostly on the same genes as another, so a",
      "module is described more than once. For distinct modules, use",
      "discover_modules()."
    )))
  }
}

top_genes <- function(loadings, shown = 6) {
  top <- order(-abs(loadings))[seq_len(min(shown, sum(loadings != 0)))]
  toString(if (is.null(names(loadings))) top else names(loadings)[top])
}
