PYTHON ?= python3
EXTRAS ?= test
BIN := $(if $(filter Windows_NT,$(OS)),Scripts,bin)
PIP ?= .venv/$(BIN)/python -m pip

comma := ,
INSTALLED := .venv/installed-$(subst $(comma),-,$(EXTRAS))

.PHONY: demo test lint

demo: .venv-demo/installed
	.venv-demo/$(BIN)/judgemeter demo

test: $(INSTALLED)
	.venv/$(BIN)/python -m pytest -n auto --maxprocesses 4 --dist worksteal

lint: .venv/installed-lint
	.venv/$(BIN)/ruff check .
	.venv/$(BIN)/ruff format --check .
	.venv/$(BIN)/mypy
	.venv/$(BIN)/lint-imports

.venv-demo/installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	.venv-demo/$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml
	$(PYTHON) -m venv .venv
	$(PIP) install --quiet --editable ".[$(subst -,$(comma),$*)]"
	touch $@
