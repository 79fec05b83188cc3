PYTHON ?= python3
BIN := .venv/bin
NEWEST ?= python3.15

.PHONY: run test lint docs lowest newest install

run: install
	$(BIN)/harness run suites/chapter6.yaml --only demo

test: install
	$(BIN)/pytest --numprocesses 2 --dist loadfile

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	# mypy and import-linter find `harness_plugins` only under that name.
	mkdir -p build/packages
	ln -sfn ../../plugins build/packages/harness_plugins
	$(BIN)/mypy
	PYTHONPATH=build/packages $(BIN)/lint-imports

docs: install
	$(BIN)/python docs/make_reference.py > docs/reference.md
	$(BIN)/python docs/make_api.py > docs/api.md
	$(BIN)/python docs/make_ledger.py > docs/ledger.md

lowest: install
	.ci/wheel lowest $(BIN)/python

newest: install
	.ci/wheel newest $(NEWEST)

install: .venv/installed

# Entry points are read at installation, so a change to pyproject.toml installs again.
.venv/installed: pyproject.toml constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@
