PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
LOWEST = $(VENV)/lowest
CORE_TESTS = $(addprefix tests/backtest/, data cli/test_commands.py results/test_storage.py \
	reports/test_committee.py insample/test_outcomes_as_filed.py \
	$(addprefix datasets/test_, $(addsuffix .py, inputs read_dataset read_table units_and_files)))

.PHONY: demo test test-lowest lint bench site gallery

demo: $(VENV)/has-core
	$(BIN)/backtest demo

test: $(VENV)/has-test
	$(BIN)/pytest -q -n auto

# The tests that lean most on pandas run uncompiled, to be quick. One backtest is then compiled.
test-lowest: $(VENV)/has-test
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct \
		--requirements pyproject.toml --editable .
	$(BIN)/uv pip install --quiet --python $(LOWEST) hypothesis openpyxl pytest
	BACKTEST_DATA= NUMBA_DISABLE_JIT=1 $(LOWEST)/bin/pytest -q $(CORE_TESTS) -k "not demo" \
		-W error::FutureWarning -W error::pandas.errors.SettingWithCopyWarning \
		-W ignore::DeprecationWarning -W ignore::RuntimeWarning
	$(LOWEST)/bin/backtest --help >/dev/null
	NUMBA_CACHE_DIR=$(LOWEST)/kernels $(LOWEST)/bin/backtest run --signal "Regression(dfy)" \
		--rule MeanVariance --out $(LOWEST)/report.html >/dev/null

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
