PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEMO_BACKBONE ?= sentence-transformers/all-MiniLM-L6-v2

.PHONY: setup demo test lint format

setup: $(VENV)/.ready

$(VENV)/.ready: setup.cfg setup.py constraints.txt cer_plugin/compat/install.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-warn-conflicts --constraint constraints.txt --editable '.[dev]'
	$(BIN)/cer setup
	touch $@

demo: setup
	@echo "Training bert_mul on the model-written sample, with the small backbone $(DEMO_BACKBONE)."
	CER_DATA= CER_BACKBONE=$(DEMO_BACKBONE) $(BIN)/allennlp train training_config/bert_mul.jsonnet -s runs/demo --force
	$(BIN)/allennlp evaluate runs/demo/model.tar.gz training_config/sample/pairs/test.jsonl
	$(BIN)/python examples/both_orders.py runs/demo/model.tar.gz training_config/sample/pairs/test.jsonl

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: setup
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
