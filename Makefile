PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin

.PHONY: demo verify test test-postgres lint recall bench real-model docs catalogue

demo: $(VENV)/.core
	$(BIN)/python agent_with_memory.py

verify: $(VENV)/.core
	$(BIN)/python verify_memory.py

# Where Python is told to keep no bytecode, each process that a test starts would compile the package anew.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest -n auto
test: $(VENV)/.dev
	$(PYTEST)

# The tests that open a store, again, with each store on a PostgreSQL that they start themselves.
# Those in tests/store choose their store themselves.
NO_STORE := text tools store benchmarks offline/test_conversations.py offline/test_model.py test_env_file.py \
  test_settings.py memory/recall/ranking memory/recall/embeddings memory/recall/test_cues.py \
  memory/forgetting/test_requests.py
test-postgres: $(VENV)/.dev
	$(PYTEST) --store postgres $(NO_STORE:%=--ignore=tests/%)

lint: $(VENV)/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# It fetches the embedding model (220 MB). The recall sets are not part of this project; SETS names their folder.
SETS ?= ../shared/recall
recall: $(VENV)/.core
	$(BIN)/python -m benchmarks.recall.gate $(SETS)

bench: $(VENV)/.core
	$(BIN)/python -m benchmarks.turn_cost

# It needs llama.cpp's llama-server on the PATH, and fetches two models, of 270 MB and 3.4 GB.
real-model: $(VENV)/.core
	$(BIN)/python -m pip install --quiet -e ".[real-model]"
	$(BIN)/python -m benchmarks.real_model

docs: $(VENV)/.core
	$(BIN)/python -m docs.generate

catalogue: $(VENV)/.core
	$(BIN)/python -m scripts.catalogue

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

$(VENV)/.dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet -e ".[dev]"
	touch $@ $(VENV)/.core
