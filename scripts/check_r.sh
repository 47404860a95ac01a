#!/usr/bin/env bash
# Builds the R package with its vignettes, and checks it as CRAN does: once without Python, and once
# with the examples and tests running. Fails on any error or warning, and on any note but the one
# that gradspca/ is not a usual folder.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset GRADSPCA_COMMONMIND GRADSPCA_GENE_SETS

# These parts ask the internet, or depend on how busy the machine is.
export _R_CHECK_CRAN_INCOMING_REMOTE_=false _R_CHECK_SYSTEM_CLOCK_=false
export _R_CHECK_EXAMPLE_TIMING_THRESHOLD_=${_R_CHECK_EXAMPLE_TIMING_THRESHOLD_:-600}
# In MB. The vocabulary of labels takes the installed package past the usual 5.
export _R_CHECK_PKG_SIZES_THRESHOLD_=7

check() {
  local status=0
  R CMD check --as-cran --no-manual "$@" gradspca_*.tar.gz || status=$?
  tail -n 40 gradspca.Rcheck/tests/testthat.Rout* || true
  local log=gradspca.Rcheck/00check.log
  [ $status -eq 0 ] && grep -qx 'Status: 1 NOTE' $log &&
    grep -A1 '^Non-standard file/directory found at top level' $log | grep -q gradspca
}

# R CMD build copies a folder before it reads .Rbuildignore, and .venv is large.
mkdir "$work/gradspca"
cd "$root"
cp -R DESCRIPTION LICENSE NAMESPACE NEWS.md .Rbuildignore R gradspca inst man tests vignettes "$work/gradspca"
cd "$work"
R CMD build gradspca
(unset RETICULATE_PYTHON && check)
# The build has just run the vignettes.
check --no-vignettes
