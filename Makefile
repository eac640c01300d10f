PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
DEVICE ?= cuda
TEST_WORKERS ?= logical
DEMO_BACKBONE ?= sentence-transformers/all-MiniLM-L6-v2
MODEL_DIR ?= runs/causal-$(or $(CER_PROFILE),small)

.PHONY: setup graph score demo model test gpu-check lint format

setup: $(VENV)/.ready

$(VENV)/.ready: setup.cfg setup.py constraints.txt cer_plugin/compat/install.py
	test -x $(BIN)/pip || $(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-warn-conflicts --constraint constraints.txt --editable '.[dev]'
	$(BIN)/cer setup
	touch $@

graph: setup
	$(BIN)/cer graph examples/incidents -o runs/graph --stated-only

score: setup
	$(BIN)/python examples/first_scores.py

demo: setup
	@echo "Training bert_mul on the model-written sample, with the small backbone $(DEMO_BACKBONE)."
	CER_DATA= CER_CORPUS= CER_INIT= CER_BACKBONE=$(DEMO_BACKBONE) $(BIN)/allennlp train training_config/bert_mul.jsonnet -s runs/demo --force
	$(BIN)/allennlp evaluate runs/demo/model.tar.gz training_config/sample/pairs/test.jsonl
	$(BIN)/python examples/both_orders.py runs/demo/model.tar.gz training_config/sample/pairs/test.jsonl

# Run it again after a stop: each step goes on from where it was.
model: export CER_DATA := $(or $(CER_DATA),data)
model: setup
	$(BIN)/cer prepare
	test -f "$(MODEL_DIR)/model.tar.gz" || if test -f "$(MODEL_DIR)/config.json"; \
		then $(BIN)/allennlp train "$(MODEL_DIR)/config.json" -s "$(MODEL_DIR)" --recover; \
		else $(BIN)/allennlp train training_config/causal.jsonnet -s "$(MODEL_DIR)"; fi
	@echo "The model is $(MODEL_DIR)/model.tar.gz. To train it anew, remove that folder."

# A file's tests stay on one worker, so its fixtures are built once. Starting with the files that have
# the most tests, as xdist would, leaves the few slowest tests to run alone at the end.
test: setup
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses $(TEST_WORKERS) --maxprocesses 4 --dist loadfile --no-loadscope-reorder

gpu-check: setup
	$(BIN)/python benchmarks/gpu_check.py --device $(DEVICE)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: setup
	$(BIN)/ruff check --fix .
	$(BIN)/ruff format .
