#!/usr/bin/env bash
# Installs R and what the R package's tests need. Usage: setup_r.sh LIBRARY
set -euo pipefail
source "$(dirname "$0")/apt.sh"
mkdir -p "$1"
export R_LIBS=$1

has_reticulate() {
  Rscript -e 'quit(status = packageVersion("reticulate") < "1.41")' 2>/dev/null
}

# Debian 12's reticulate predates NumPy 2, so build Debian 13's, from this machine's own mirror.
build_reticulate_from_debian() {
  local work mirror options
  install_missing debian-archive-keyring r-cran-{here,jsonlite,png,rappdirs,rcpp,rcpptoml,rlang,withr}
  work=$(mktemp -d)
  chmod 755 "$work"
  mkdir -p "$work/lists/partial" "$work/cache" "$work/empty" "$work/source"
  mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
  [ -n "$mirror" ] || return 1
  echo "deb-src [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror trixie main" \
    >"$work/sources.list"
  options=(-qq -o "Dir::Etc::SourceList=$work/sources.list" -o "Dir::Etc::SourceParts=$work/empty"
    -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work/cache")
  apt-get "${options[@]}" update
  (cd "$work" && apt-get "${options[@]}" source --download-only r-cran-reticulate)
  tar -xf "$work"/r-cran-reticulate_*.orig.tar.* -C "$work/source" --strip-components 1
  MAKEFLAGS="-j$(nproc)" R CMD INSTALL --library="$R_LIBS" "$work/source"
  rm -rf "$work"
}

if command -v apt-get >/dev/null; then
  install_missing git pandoc qpdf r-base-dev libopenblas0-pthread \
    r-bioc-{bioccheck,edger,hdf5array,scater,singlecellexperiment} \
    r-cran-{ggplot2,igraph,irkernel,knitr,lintr,lme4,remotes,rmarkdown,roxygen2} \
    r-cran-{seuratobject,testthat}
  if ! has_reticulate; then
    apt-get indextargets | grep -c . >/dev/null || refresh_lists
    build_reticulate_from_debian || true
  fi
elif ! command -v Rscript >/dev/null; then
  echo "R is missing. Install R 4.2 or later, and run this again." >&2
  exit 1
fi

# Elsewhere, whatever is still missing comes from CRAN and Bioconductor.
Rscript "$(dirname "$0")/install_r_packages.R"
