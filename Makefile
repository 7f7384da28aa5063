PYTHON ?= python3
DATA ?= $(CURVECAST_TEST_DATA)
# On Linux, the usual build of torch brings about 3 GB of CUDA libraries. Without an NVIDIA GPU,
# the CPU build is taken from this index. Set it empty to use pip's default index alone.
TORCH_CPU_INDEX ?= https://download.pytorch.org/whl/cpu
BIN := .venv/bin
INSTALL := install --quiet --disable-pip-version-check --constraint constraints.txt
PIP := $(BIN)/pip $(INSTALL)
# Three on two cores, since many tests wait for a server. tests/conftest.py orders the files.
PYTEST := $(BIN)/pytest --numprocesses 3 --dist loadfile --no-loadscope-reorder
# pip compiles every package but an editable one, and each worker would then start slower.
COMPILE := $(BIN)/python -m compileall -q app curvecast

WANTS_CPU_TORCH = $(shell [ "$$(uname)" = Linux ] && ! nvidia-smi -L > /dev/null 2>&1 && echo yes)
# Into the venv $(1), torch alone: its dependencies come from the default index with the rest.
cpu_torch = $(if $(TORCH_CPU_INDEX),$(1)/bin/pip $(INSTALL) --no-deps --retries 0 --timeout 10 \
	--index-url $(TORCH_CPU_INDEX) torch \
	|| echo "The CPU build of torch is out of reach. Going on with the default index.")

.PHONY: install run test test-browser test-faults lint bench lock

install: .venv/installed

run: .venv/installed
	$(BIN)/curvecast serve --demo

test: .venv/installed-dev
	$(PYTEST) --ignore tests/web --ignore tests/faults

# These two are apart, since driving a browser and killing real processes are slow.
test-browser: .venv/installed-dev
	$(PYTEST) tests/web

test-faults: .venv/installed-dev
	$(PYTEST) tests/faults

lint: .venv/installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(if $(DATA),--data $(DATA)) $(ROWS)

# The image's versions, from a fresh install. Run it on Linux, with the image's Python.
lock:
	$(PYTHON) -m venv --clear .venv-lock
	$(call cpu_torch,.venv-lock)
	.venv-lock/bin/pip $(INSTALL) --no-compile .
	.venv-lock/bin/pip list --format freeze --exclude curvecast --exclude pip > .venv-lock/list
	sed 's/+.*//' .venv-lock/list > requirements.lock
	rm -r .venv-lock

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(if $(WANTS_CPU_TORCH),$(call cpu_torch,.venv))
	$(PIP) --editable .
	$(COMPILE)
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(if $(WANTS_CPU_TORCH),$(call cpu_torch,.venv))
	$(PIP) --editable '.[dev,chronos]'
	$(COMPILE)
	touch $@ .venv/installed
