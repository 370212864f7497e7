PYTHON ?= python3
BIN := .venv/bin
PEERS := benchmarks/.peers
UV := .venv-uv/bin/uv
# Compiled byte code cuts the time that importing Keras takes to a third.
INSTALL := $(UV) pip install --quiet --compile-bytecode --constraint constraints.txt

.PHONY: install demo serve test lint up bench constraints

install: .venv/installed

demo: .venv/installed
	$(BIN)/dither train examples/input.json

serve: .venv/installed
	$(BIN)/dither serve

# Tests often wait on servers, so it takes three processes to keep two cores busy.
test: .venv/installed-dev
	$(BIN)/pytest --numprocesses 3 --dist loadfile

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

constraints: $(UV)
	$(UV) pip compile --quiet --universal --upgrade --all-extras --no-header \
		--no-annotate --output-file constraints.txt pyproject.toml

$(UV):
	$(PYTHON) -m venv .venv-uv
	.venv-uv/bin/pip install --quiet --disable-pip-version-check uv

# uv finds the Python that .python-version names, or downloads it.
.venv/pyvenv.cfg $(PEERS)/pyvenv.cfg: .python-version | $(UV)
	$(UV) venv --quiet --clear --seed $(@D)

.venv/installed: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(INSTALL) --python $(BIN)/python --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt .venv/pyvenv.cfg
	$(INSTALL) --python $(BIN)/python --editable '.[dev]'
	touch $@ .venv/installed

$(PEERS)/installed: benchmarks/peers/requirements.txt $(PEERS)/pyvenv.cfg
	$(INSTALL) --python $(PEERS)/bin/python --requirement $<
	touch $@
