PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test lint test-torch-sparse bench docs

demo: $(VENV)/.installed
	$(BIN)/omop-t2d demo

# One thread a worker: OpenMP's threads spin as they wait, and would starve each other.
test: lint
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadgroup

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# torch-sparse has no wheels. It compiles against the installed torch, which takes about a quarter of an hour.
test-torch-sparse: $(VENV)/.installed-dev
	$(INSTALL) setuptools wheel ninja
	$(INSTALL) --no-build-isolation --editable '.[torch-sparse]'
	$(BIN)/python -c 'import torch_sparse'
	$(BIN)/pytest -m torch_sparse tests/hypergraph

bench: $(VENV)/.installed
	$(INSTALL) --editable '.[bench]'
	$(BIN)/python -m benchmarks

docs: $(VENV)/.installed
	$(BIN)/python -m docs.reference

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) --editable '.[dev,spark]'
	touch $@ $(VENV)/.installed
