PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

.PHONY: install quickstart colab bench test test-slow test-real soak lint format

install: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

quickstart: $(READY)
	@echo "Building one real wheel: about 15 minutes on 2 cores, less on more, and 8 GB of disk."
	@$(BIN)/tvm-matrix build --only "fork-0.25-llvm-py$$($(BIN)/python -c \
	  'import sys; print("3.%d" % min(sys.version_info.minor, 13))')"

colab: $(READY)
	$(BIN)/tvm-matrix build -f examples/colab.yaml $(ARGS)

bench: $(READY)
	$(BIN)/python -m bench $(ARGS)

test: $(READY)
	$(BIN)/pytest $(ARGS)

test-slow: $(READY)
	$(BIN)/pytest -m slow $(ARGS)

test-real: $(READY)
	$(BIN)/pytest -m real --capture=no $(ARGS)

soak: $(READY)
	$(BIN)/pytest -m soak --capture=no $(ARGS)

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

format: $(READY)
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
