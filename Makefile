PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt

.PHONY: demo test bench soak fuzz wine lint format dashboards docs

demo: $(VENV)/.product
	$(BIN)/farm demo $(ARGS)

test: $(VENV)/.tools
	$(BIN)/python -m pytest --numprocesses 4 --dist worksteal $(ARGS)

bench: $(VENV)/.product
	$(BIN)/python -m benchmarks.sessions $(ARGS)

soak: $(VENV)/.tools
	$(BIN)/python -m tests.simulation $(ARGS)
	$(BIN)/python -m tests.crashes --kills 50 --seed 1
	$(BIN)/python -m tests.buffing
	$(BIN)/python -m tests.trading
	$(BIN)/python -m tests.hunting nine
	$(BIN)/python -m tests.hunting seeds
	$(BIN)/python -m tests.hunting week

fuzz: $(VENV)/.fuzzer
	$(BIN)/python -m tests.fuzz $(ARGS)

wine: export WINEPREFIX := $(CURDIR)/.wine/prefix
wine: export WINEPATH := Z:$(CURDIR)/.wine/python;Z:$(CURDIR)/.wine/python/Library/bin
wine: export WINEDLLOVERRIDES := mscoree=;mshtml=
wine: export WINEDEBUG := -all
wine: .wine/.ready
	tests/wine/run.sh $(ARGS)

lint: $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: $(VENV)/.tools
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .

dashboards: $(VENV)/.tools
	$(BIN)/python -m dashboards.generator

docs: $(VENV)/.tools
	$(BIN)/python -m docs.generator

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.product: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable .
	touch $@

$(VENV)/.tools: pyproject.toml constraints.txt | $(BIN)/python
	$(PIP) --editable '.[dev]'
	touch $@ $(VENV)/.product

.wine/.ready: tests/wine/setup.sh pyproject.toml constraints.txt | $(BIN)/python
	tests/wine/setup.sh $(BIN)/python
	touch $@

$(VENV)/.fuzzer: $(VENV)/.tools
	$(PIP) --editable '.[dev,fuzz]'
	touch $@
