PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint constraints

demo: .venv/base
	@$(BIN)/sesgo scan examples/posts.csv | $(BIN)/python examples/show.py

# Torch's threads wait for each other, so each of the two workers gets one.
test: .venv/all
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: .venv/all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins what is installed now. A local version such as +cpu is dropped, as it is not on every index.
constraints:
	$(BIN)/python -m pip freeze --exclude-editable | sed 's/+.*//' > constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/base: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	@touch $@

.venv/all: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable ".[train,images,serve,parquet,ray,dev]"
	@touch $@ .venv/base
