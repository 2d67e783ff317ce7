# Thin wrappers over `uv run`. Without uv on PATH, it is installed into .tools.
PYTHON ?= python3
UV := $(or $(shell command -v uv),.tools/bin/uv)
RUN := $(UV) run --locked
NPM := npm --prefix frontend
UI_TOOLS := frontend/node_modules/.tools-installed
# There is one worker more than there are cores, because the slow tests often wait.
WORKERS ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)
# Without bytecode, each worker and each command of the tests would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE
OPENAPI := import json; from hermes_watch.app import create_app; \
	from hermes_watch.settings import Settings; \
	print(json.dumps(create_app(Settings(allow_actions=True, token="unused")).openapi()))

.PHONY: run demo test test-quick lint format types openapi bench

run: | $(UV)
	$(RUN) hermes-watch $(ARGS)

demo: | $(UV)
	$(RUN) hermes-watch --demo $(ARGS)

test: $(UI_TOOLS)
	$(RUN) --group test $(NPM) test
	$(RUN) --group test pytest -n $(WORKERS) $(ARGS)

test-quick: | $(UV)
	$(RUN) --group test pytest -n $(WORKERS) -m "not slow" $(ARGS)

lint: types
	$(RUN) --group lint ruff check
	$(RUN) --group lint ruff format --check
	$(RUN) --group lint mypy
	$(RUN) --group lint mypy --platform win32 --cache-dir .mypy_cache/win32 \
		--exclude '/profil(ing/|e.py)' --follow-imports silent backend
	$(RUN) --group lint lint-imports --no-logo
	$(RUN) --group lint $(NPM) run lint
	$(RUN) --group lint hadolint Dockerfile

format: $(UI_TOOLS)
	$(RUN) --group lint ruff format
	$(RUN) --group lint ruff check --fix
	$(RUN) --group lint $(NPM) run format

types: $(UI_TOOLS)
	$(RUN) python -c '$(OPENAPI)' | $(RUN) --group lint $(NPM) run types

openapi: | $(UV)
	$(RUN) --group test python -m tests.support.saved_api

bench: | $(UV)
	$(RUN) --group test python -m benchmarks $(ARGS)

$(UI_TOOLS): frontend/package-lock.json | $(UV)
	$(RUN) --group test $(NPM) ci --ignore-scripts --no-audit --no-fund
	touch $@

.tools/bin/uv:
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv
