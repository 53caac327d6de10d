PYTHON ?= python3
PEERS_PYTHON ?= python3.14
BIN := .venv/bin

.PHONY: run test lint wheel screenshots benchmark

run: .venv/.app
	$(BIN)/recsure $(DATA)

test: .venv/.dev
	$(BIN)/pytest -q --numprocesses 2 --dist loadfile

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The wheel alone, in a new environment, run from outside the checkout.
wheel: $(BIN)/python
	set -e; scratch=$$(mktemp -d); trap 'rm -rf "$$scratch"' EXIT; \
	$(BIN)/python -m pip wheel --quiet --no-deps --wheel-dir "$$scratch" .; \
	$(PYTHON) -m venv "$$scratch/env"; \
	"$$scratch/env/bin/pip" install --quiet --no-compile "$$scratch"/recsure-*.whl; \
	cp tests/installed.py tests/driving.py "$$scratch"; cd "$$scratch"; env/bin/python installed.py

screenshots: .venv/.app
	$(BIN)/python docs/screenshots.py

# make benchmark DATA=folder/with/ml-1m/and/gowalla
benchmark: .venv/.app .venv-peers/.ready
	$(BIN)/python benchmarks/run.py $(DATA) .venv-peers

.venv-peers/.ready: benchmarks/peers.txt
	$(PEERS_PYTHON) -m venv .venv-peers
	.venv-peers/bin/pip install --quiet -r benchmarks/peers.txt
	touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 15) or sys.exit("recsure needs Python 3.15 or later, and $(PYTHON) is %d.%d. Name another: make $(MAKECMDGOALS) PYTHON=python3.15" % sys.version_info[:2])'
	$(PYTHON) -m venv .venv

.venv/.app: pyproject.toml $(wildcard sample_data/*/*) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/.dev: pyproject.toml $(wildcard sample_data/*/*) | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[dev]'
	touch $@ .venv/.app
