PYTHON ?= python3
BIN := .venv/bin
PYTEST := $(BIN)/pytest -n 2 --dist loadfile
LOCK := uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
	--prerelease disallow --no-header --no-annotate --quiet

.PHONY: app lab test test-release lint bench notebooks pictures lock

app: .venv/ready
	$(BIN)/bosonlab app

lab: .venv/ready
	$(BIN)/bosonlab lab

lint: .venv/ready
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

test: lint
	$(PYTEST) --doctest-modules --nbmake --ignore tests/benchmarks lib tests notebooks

test-release: .venv/ready
	$(BIN)/pytest -m release tests

# make bench AREAS="optics born" DATA=folder
bench: .venv/bench-ready
	$(BIN)/python tests/benchmarks/run.py $(AREAS) $(if $(DATA),--data $(DATA))

notebooks: .venv/ready
	$(BIN)/python tests/refresh_notebooks.py

pictures: .venv/ready
	$(BIN)/python tests/browser/take_pictures.py

# Strawberry Fields asks for lark-parser, which would overwrite the files of Jupyter's lark.
lock:
	$(LOCK) --group test --group binder --no-emit-package lark-parser -o requirements.lock
	$(LOCK) --group bench -c requirements.lock --no-emit-package lark-parser -o tests/benchmarks/requirements.lock

.venv/ready: requirements.lock pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps -r requirements.lock
	$(BIN)/pip install --quiet --no-deps --no-build-isolation -e .
	touch $@

.venv/bench-ready: .venv/ready tests/benchmarks/requirements.lock
	$(BIN)/pip install --quiet --no-deps -r tests/benchmarks/requirements.lock
	touch $@
