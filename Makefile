# Each target does its own set-up, in .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
BENCHMARKS := kernels frames telemetry link station trainer patches pests simulator season fly

.PHONY: demo test lint accept bench constraints

demo: .venv/.demo
	$(BIN)/grovewatch demo

test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile --quiet

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

accept: .venv/.dev
	$(BIN)/pytest -m accept -rP tests/accept

bench: .venv/.dev
	@failed=0; for name in $(BENCHMARKS); do echo "== $$name"; $(BIN)/python -m benchmarks.$$name || failed=1; done; \
		exit $$failed

constraints: .venv/.dev
	{ head -n 1 constraints.txt; $(BIN)/python -m pip list --format=freeze --exclude-editable \
		--exclude pip --exclude setuptools | sed 's/+cpu//'; } > constraints.new
	mv constraints.new constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.demo: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[ground,train]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev]'
	touch $@ .venv/.demo
