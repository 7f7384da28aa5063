PYTHON ?= python3
DATA ?= $(CURVECAST_TEST_DATA)
BIN := .venv/bin
PIP := $(BIN)/pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile
# pip compiles every package but an editable one, and each worker would then start slower.
COMPILE := $(BIN)/python -m compileall -q app curvecast

.PHONY: install run test test-faults lint bench

install: .venv/installed

run: .venv/installed
	$(BIN)/curvecast serve --demo

test: .venv/installed-dev
	$(PYTEST) --ignore tests/faults

# Apart, since killing and restarting real processes is slow.
test-faults: .venv/installed-dev
	$(PYTEST) tests/faults

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA)) $(ROWS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(PIP) --editable '.[dev,chronos]'
	$(COMPILE)
	touch $@ .venv/installed
