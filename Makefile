PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint bench site gallery

demo: $(VENV)/has-core
	$(BIN)/backtest demo

test: $(VENV)/has-test
	$(BIN)/pytest -q -n auto

lint: $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: $(VENV)/has-peers
	$(BIN)/python -m benchmarks $(ONLY)

site: $(VENV)/has-docs
	$(BIN)/python -m manual

gallery: $(VENV)/has-core
	$(BIN)/python -m manual.gallery

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

# One mark per set of dependencies, so that the demo installs no more than it needs.
$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(if $(filter core,$*),,[$*])"
	@touch $@
