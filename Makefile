PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
RLIB := $(CURDIR)/.venv/rlib
R_ENV := R_LIBS="$(RLIB)" RETICULATE_PYTHON="$(BIN)/python"

# Tests on the open cortex study run where a copy of it stands beside the checkout.
GRADSPCA_DATA ?= $(abspath $(wildcard ../shared/data))
export GRADSPCA_DATA

.PHONY: demo setup lint test test-python test-r benchmark

demo: .venv/demo.done
	"$(BIN)/python" examples/demo.py build/demo.png

setup: .venv/test.done
	bash scripts/setup_r.sh "$(RLIB)"
	$(R_ENV) R CMD INSTALL --library="$(RLIB)" .

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	$(R_ENV) Rscript scripts/lint.R

test: lint test-r test-python

test-python: setup
	$(R_ENV) "$(BIN)/python" -m pytest

test-r: setup
	cd tests && $(R_ENV) Rscript testthat.R

benchmark: setup
	"$(BIN)/python" benchmarks/compare.py

.venv/python.done:
	bash scripts/setup_python.sh "$(PYTHON)" .venv
	touch $@

.venv/demo.done .venv/test.done: .venv/%.done: pyproject.toml .venv/python.done
	"$(BIN)/python" -m pip install --quiet --editable . --group $*
	touch $@
