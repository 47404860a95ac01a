PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
RLIB := $(CURDIR)/.venv/rlib
R_ENV := R_LIBS="$(RLIB)" RETICULATE_PYTHON="$(BIN)/python"
NOTEBOOK_ENV := $(R_ENV) PATH="$(BIN):$(PATH)"

# Tests on the open cortex study run where a copy of it stands beside the checkout.
GRADSPCA_DATA ?= $(abspath $(wildcard ../shared/data))
export GRADSPCA_DATA

.PHONY: demo setup lint check test-quick test-slow test test-python test-r check-r test-notebooks
.PHONY: test-oldest test-newest docs notebooks benchmark

demo: .venv/demo.done
	"$(BIN)/python" examples/demo.py build/demo.png

setup: .venv/test.done
	bash scripts/setup_r.sh "$(RLIB)"
	bash scripts/setup_browser.sh
	@# rpy2 compiles against R, so it comes second. Its 3.6 series needs a newer R than Debian 12's.
	"$(BIN)/python" -m pip install --quiet rpy2==3.5.17
	$(R_ENV) R CMD INSTALL --library="$(RLIB)" .

lint: setup
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-cache
	$(R_ENV) Rscript scripts/lint.R

# These run two jobs at once, so an idle thread must sleep and not spin on the other job's core.
check test: export OPENBLAS_THREAD_TIMEOUT := 4
check test: export OMP_WAIT_POLICY := PASSIVE

check:
	$(MAKE) --jobs=2 --no-print-directory lint test-quick

test-quick: setup
	$(R_ENV) "$(BIN)/python" -m pytest --quiet -m "not slow"

test-slow: setup
	$(R_ENV) "$(BIN)/python" -m pytest --quiet -m slow

# The longest parts start first, so that both jobs end at about the same time.
test:
	$(MAKE) --jobs=2 --no-print-directory test-notebooks check-r test-slow test-quick lint docs

test-python: setup
	$(R_ENV) "$(BIN)/python" -m pytest

test-r: setup
	cd tests && $(R_ENV) Rscript testthat.R

check-r: setup
	$(R_ENV) bash scripts/check_r.sh

test-notebooks: setup
	PYTHONSTARTUP="$(CURDIR)/notebooks/kernel_startup.py" \
	$(NOTEBOOK_ENV) "$(BIN)/python" -m pytest --nbval --nbval-sanitize-with notebooks/masks.cfg notebooks

test-oldest test-newest:
	bash scripts/test_versions.sh $(@:test-%=%) "$(PYTHON)"

docs: setup
	$(NOTEBOOK_ENV) bash scripts/build_site.sh

notebooks: setup
	$(NOTEBOOK_ENV) "$(BIN)/python" scripts/run_notebooks.py

benchmark: setup
	"$(BIN)/python" benchmarks/compare.py

.venv/python.done:
	bash scripts/setup_python.sh "$(PYTHON)" .venv
	touch $@

.venv/demo.done: pyproject.toml .venv/python.done
	"$(BIN)/python" -m pip install --quiet --editable .
	touch $@

.venv/test.done: pyproject.toml .venv/python.done
	"$(BIN)/python" -m pip install --quiet --editable . --group docs --group pytest --group test --group torch
	touch $@
