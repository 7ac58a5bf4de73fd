PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
# One worker a core, so torch and BLAS get one thread each. `worksteal` hands out neighbouring
# tests together, which keeps fixtures shared, and rebalances at the end. Each worker loads torch
# and a model, hence the cap.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses logical --maxprocesses 8 --dist worksteal

.PHONY: demo test quick install

demo: $(INSTALLED)
	$(BIN)/mirrorpoll demo

test: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(PYTEST)

quick: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(PYTEST) -m "not (slow or model or llama_server or browser or corpus)"

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "mirrorpoll needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"
	$(BIN)/python -m pip install --constraint constraints.txt --group dev --editable ".[local,cluster,example]"
	touch $@
