PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo test test-all lint java

demo: $(VENV)/.installed java
	$(BIN)/fire-nodes run workflows/demo/workflow.json
	@for file in out/demo/*/*.csv; do echo; dirname "$$file"; cat "$$file"; done

test: $(VENV)/.installed java
	$(BIN)/pytest -m "not slow"

test-all: test
	$(BIN)/pytest -m slow

lint: $(VENV)/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

java:
	@scripts/ensure-java

$(VENV)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[test,lint]"
	touch $@
