# Times one R package on one problem, with the settings of its authors.
# Usage: Rscript run_peer.R TOOL INPUT OUTPUT D LAMBDA SCALE
# OUTPUT gets seconds, peak kB, the number of features, their positions and
# then the solution on them: a square matrix, or loadings.

gradfps_on_expression <- function(s, d, lambda) {
  kept <- gradfps::active_set(s, d, lambda)
  result <- gradfps::gradfps_prox(s[kept, kept], d, lambda,
    lr = 0.005, maxiter = 200,
    control = list(fan_maxinc = 50, eps_abs = 0, eps_rel = 0)
  )
  list(features = kept, solution = result$projection)
}

gradfps_on_simulation <- function(s, d, lambda) {
  rough <- gradfps::gradfps_subgrad(s, d, lambda,
    lr = 0.01, maxiter = 30, control = list(eps_abs = 1e-5, eps_rel = 1e-5)
  )
  leading <- RSpectra::eigs_sym(rough$projection, d, which = "LA")$vectors
  result <- gradfps::gradfps_prox(s, d, lambda,
    x0 = tcrossprod(leading), lr = 0.01, maxiter = 60,
    control = list(fan_maxinc = 10)
  )
  list(features = seq_len(ncol(s)), solution = result$projection)
}

run_gradfps <- function(x, d, lambda, scale) {
  if (scale) {
    gradfps_on_expression(stats::cor(x), d, lambda)
  } else {
    gradfps_on_simulation(stats::cov(x), d, lambda)
  }
}

run_fps <- function(x, d, lambda, scale) {
  s <- if (scale) stats::cor(x) else stats::cov(x)
  solution <- fps::fps(s, ndim = d, lambda = lambda)$projection[[1]]
  kept <- which(colSums(solution != 0) > 0)
  list(features = kept, solution = solution[kept, kept])
}

run_pma <- function(x, d, lambda, scale) {
  # SPC's own centring subtracts one grand mean.
  centred <- scale(x, scale = scale)
  result <- PMA::SPC(centred, K = d, center = FALSE, trace = FALSE)
  list(features = seq_len(ncol(x)), solution = result$v)
}

peak_kb <- function() {
  line <- grep("^VmHWM", readLines("/proc/self/status"), value = TRUE)
  as.double(gsub("[^0-9]", "", line))
}

arguments <- commandArgs(trailingOnly = TRUE)
run <- switch(arguments[1], gradfps = run_gradfps, fps = run_fps, PMA = run_pma)
invisible(loadNamespace(arguments[1]))
input <- file(arguments[2], "rb")
shape <- readBin(input, "integer", 2)
x <- matrix(readBin(input, "double", prod(shape)), shape[1], byrow = TRUE)
close(input)
seconds <- system.time(result <- run(
  x, as.integer(arguments[4]), as.double(arguments[5]), as.logical(arguments[6])
))[["elapsed"]]
writeBin(c(
  seconds, peak_kb(), length(result$features), result$features - 1,
  as.double(as.matrix(result$solution))
), arguments[3])
