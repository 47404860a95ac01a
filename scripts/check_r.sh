#!/usr/bin/env bash
# Builds the R package with its vignettes, and fails on any error or warning of R CMD check, which
# also runs the examples and the tests.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset GRADSPCA_COMMONMIND GRADSPCA_GENE_SETS

# R CMD build copies a folder before it reads .Rbuildignore, and .venv is large.
mkdir "$work/gradspca"
cd "$root"
cp -RL DESCRIPTION LICENSE NAMESPACE NEWS.md README.md .Rbuildignore R inst man tests vignettes "$work/gradspca"
cd "$work"
R CMD build gradspca
status=0
R CMD check --no-manual --no-vignettes gradspca_*.tar.gz || status=$?
tail -n 40 gradspca.Rcheck/tests/testthat.Rout* || true
if grep -E '^Status:.*(ERROR|WARNING)' gradspca.Rcheck/00check.log; then status=1; fi
exit $status
