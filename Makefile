PYTHON ?= python3
BIN := .venv/bin
VENV := .venv/.installed

.PHONY: demo test lint format page lock fit quality bench bench-million bench-imports bench-load package deploy

demo: $(VENV)
	$(BIN)/youju serve --demo $(ARGS)

test: $(VENV)
	$(BIN)/python -m tests.support.browser_setup
	$(BIN)/pytest -n 2 --dist loadfile $(ARGS)

lint: $(VENV) node_modules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc --checkJs --project functions/chat/web
	node functions/chat/web/build.mjs --check

format: $(VENV) node_modules
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	node_modules/.bin/biome format --write
	$(MAKE) page

page: node_modules
	node functions/chat/web/build.mjs

lock: $(VENV)
	$(BIN)/uv pip compile pyproject.toml --group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet -o constraints.txt

fit: $(VENV)
	$(BIN)/python -m tests.benchmarks.quality.fit_gate $(ARGS)

quality: $(VENV)
	$(BIN)/python -m tests.benchmarks.quality $(ARGS)

bench: $(VENV)
	$(BIN)/python -m tests.benchmarks $(ARGS)

bench-million: $(VENV)
	$(BIN)/python -m tests.benchmarks.scale.million $(ARGS)

bench-imports: $(VENV)
	$(BIN)/python -m tests.benchmarks.features.large_imports $(ARGS)

bench-load: $(VENV)
	$(BIN)/python -m tests.benchmarks.features.load $(ARGS)

package: $(VENV) node_modules
	$(BIN)/python -m infra package $(ARGS)

deploy: $(VENV) node_modules
	$(BIN)/python -m infra deploy $(ARGS)

$(VENV): pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Youju needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	test -x $(BIN)/uv || $(BIN)/python -m pip install --quiet --constraint constraints.txt uv
	$(BIN)/uv pip install --quiet --python .venv --compile-bytecode --constraint constraints.txt --editable . --group dev
	touch $@

node_modules: package-lock.json
	npm ci --no-audit --no-fund
	touch $@
