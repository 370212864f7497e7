PYTHON ?= python3
BIN := .venv/bin
PEERS := benchmarks/.peers
# Compiled byte code cuts the time that importing Keras takes to a third.
INSTALL := $(BIN)/uv pip install --quiet --compile-bytecode --constraint constraints.txt

.PHONY: install demo serve test lint up bench constraints

install: .venv/installed

demo: .venv/installed
	$(BIN)/dither train examples/input.json

serve: .venv/installed
	$(BIN)/dither serve

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

up:
	$(PYTHON) scripts/write_env.py
	docker compose up --build --detach --wait

# `make bench ONLY="epochs studies"` measures only those sections.
bench: .venv/installed-dev $(PEERS)/installed
	$(BIN)/python -m benchmarks $(ONLY)

constraints: $(BIN)/uv
	$(BIN)/uv pip compile --quiet --universal --python-version 3.11 --all-extras --no-header \
		--no-annotate --output-file constraints.txt pyproject.toml

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check uv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --python $(BIN)/python --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --python $(BIN)/python --editable '.[dev]'
	touch $@ .venv/installed

$(PEERS)/installed: benchmarks/peers/requirements.txt | $(BIN)/uv
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet --disable-pip-version-check --requirement $<
	touch $@
