PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PACKAGE := $(VENV)/.package
TOOLS := $(VENV)/.tools
PYTEST := $(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile
export STUDY

.PHONY: setup demo study ui test test-all lint bench results

setup: $(TOOLS)

$(PACKAGE): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("This is Python %d.%d, and 3.11 to 3.14 is needed. Name one, as in: make demo PYTHON=python3.13" % sys.version_info[:2])'
	@test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	@echo "Installing into $(VENV). The first time takes a few minutes: on Linux, PyTorch is several gigabytes."
	@$(INSTALL) -e .
	@touch $@

$(TOOLS): $(PACKAGE)
	@echo "Installing the test and lint tools."
	@$(INSTALL) -e '.[dev]'
	@touch $@

demo: $(PACKAGE)
	@$(BIN)/abide run demo

study: $(PACKAGE)
	@$(BIN)/abide run "$${STUDY:-abide}"

ui: $(PACKAGE)
	@$(BIN)/abide ui $${STUDY:+"$$STUDY"}

test: $(TOOLS)
	$(PYTEST) -m 'not exhaustive'

test-all: $(TOOLS)
	$(PYTEST)

lint: $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(TOOLS)
	@$(BIN)/python -m benchmarks $(ONLY)

results: $(PACKAGE)
	@$(BIN)/python -m docs.generate_results
