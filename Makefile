# Each target sets up $(VENV) itself, and needs only Python 3.11 or later.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST_ARGS ?= -n auto --dist loadfile
PEERS := pictologics mirp flash-radiomics h5py SimpleITK pykwalify scikit-image scikit-learn trimesh

.PHONY: demo test lint package bench pyradiomics

demo: $(VENV)/.installed
	$(BIN)/brainrad demo --out demo --overwrite

test: $(VENV)/.installed-dev
	$(BIN)/python -m pytest $(PYTEST_ARGS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For macOS, give Slicer's revision: make package MACOS_REVISION=34627
package:
	$(PYTHON) Packaging/archive.py $(if $(MACOS_REVISION),--macos-revision $(MACOS_REVISION))

# Peers need Pythons of their own. One that cannot be set up is named as missing in the table.
# For some groups only: make bench BENCH="engine alignment"
bench: $(VENV)/.installed-dev
	-$(MAKE) --silent pyradiomics PYTHON=python3.11 VENV=.venv-pyradiomics
	-python3.12 -m venv .venv-peers && .venv-peers/bin/python -m pip install --quiet $(PEERS)
	BRAINRAD_PEER_PYTHONS=$(CURDIR)/.venv-pyradiomics/bin/python:$(CURDIR)/.venv-peers/bin/python \
	  $(BIN)/python -m Benchmarks $(BENCH)

# The test oracle and second engine. It builds on Python 3.11, once NumPy is there.
pyradiomics: $(VENV)/.installed-dev
	$(BIN)/python -m pip install --quiet setuptools wheel
	$(BIN)/python -m pip install --quiet --no-build-isolation pyradiomics==3.0.1

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

$(VENV)/.installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".[boost,dask,test,lint]"
	touch $@
