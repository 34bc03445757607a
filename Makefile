# Every target sets up what it needs. Python 3.11 or later and make are enough.

PYTHON ?= $(shell for name in python3 python3.13 python3.12 python3.11 python3.14 python; do \
	$$name -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$name && break; done)
VENV ?= .venv
BIN := $(VENV)/bin
PYTEST_ARGS ?=
WORKERS ?= 2
# Reordered, the files with a few long tests would come last and leave a worker idle.
PYTEST := $(BIN)/pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

# uv installs these packages several times faster than pip. pip is the fallback, because only it
# reads pip's own settings, such as a private index.
install = UV_NATIVE_TLS=1 $(BIN)/python -m uv pip install --quiet --python $(BIN)/python --editable $(1) \
	|| $(BIN)/python -m pip install --quiet --editable $(1)

.PHONY: all venv demo test test-slow test-lts test-lowest test-faults test-ollama lint claims bench
.NOTPARALLEL:

all: lint test test-slow claims demo

venv: $(VENV)/.dev

demo: $(VENV)/.product
	$(BIN)/kgmem demo

test: venv
	$(PYTEST) -m "not slow and not ollama" $(PYTEST_ARGS)

test-slow: venv
	$(PYTEST) -m "slow and not long and not ollama" $(PYTEST_ARGS)

# Neo4j 5.26 needs Docker, or Java 17 or 21 on PATH or in JAVA_HOME.
test-lts: venv
	$(PYTEST) --neo4j=5.26 -m "not slow and not ollama" $(PYTEST_ARGS) \
		tests/store tests/write tests/lifecycle tests/beliefs/test_facts.py tests/recall

# Between them, these use every dependency. The long runs on random input are left out.
LOWEST_TESTS := tests/test_dependencies.py tests/formats/test_files.py $(wildcard tests/formats/test_doc*.py \
	tests/formats/test_notes.py tests/formats/test_enc*.py) tests/extract/llm/test_lines.py \
	tests/interfaces/test_cli_reading.py tests/interfaces/test_mcp.py tests/interfaces/test_langgraph.py tests/models/test_embeddings.py \
	tests/server/test_download.py tests/server/test_not_running.py tests/text/test_chunks.py \
	tests/api/test_routes.py tests/web/test_guards.py
LOWEST := $(VENV)/lowest
UV := UV_SYSTEM_CERTS=1 $(BIN)/python -m uv --quiet

# The oldest release that pyproject.toml allows of each dependency, in an environment of its own.
test-lowest: $(VENV)/.tools
	$(UV) venv --clear --python $(BIN)/python $(LOWEST)
	$(UV) pip install --python $(LOWEST) --resolution lowest-direct --editable ".[api,mcp,ui,langchain,langgraph,documents]"
	$(UV) pip install --python $(LOWEST) hypothesis pytest pytest-asyncio pytest-xdist
	KGMEM_TEST_LOWEST=1 $(LOWEST)/bin/pytest -m "not slow and not ollama" -k "not never_raise" \
		-W default::DeprecationWarning $(PYTEST_ARGS) $(LOWEST_TESTS)

# pytest exits with 5 when no test has the mark.
test-faults: venv
	KGMEM_FAULT_ROUNDS=200 $(BIN)/pytest tests/faults $(PYTEST_ARGS)
	$(PYTEST) -m long $(PYTEST_ARGS) || test $$? -eq 5

test-ollama: venv
	$(BIN)/pytest -m ollama $(PYTEST_ARGS)

lint: venv
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy kgmem
	$(BIN)/lint-imports

claims: venv
	$(BIN)/python -m benchmarks.claims

bench: venv
	for name in releases peers server speed "agent speed --save" "rules time" answer_overhead streaming scale sizing \
		buried api explorer lts "claims --write"; do \
		$(BIN)/python -m benchmarks.$$name || exit; done

$(VENV)/.tools:
	@test -n "$(PYTHON)" || { echo "kgmem needs Python 3.11 or later: make PYTHON=/path/to/python" >&2; exit 1; }
	test -x $(BIN)/python || $(PYTHON) -m venv $(VENV)
	test -x $(BIN)/pip3 || $(BIN)/python -m ensurepip
	$(BIN)/python -m pip install --quiet --disable-pip-version-check uv
	@touch $@

$(VENV)/.product: pyproject.toml $(VENV)/.tools
	$(call install,.)
	@touch $@

$(VENV)/.dev: pyproject.toml $(VENV)/.tools
	$(call install,".[dev]")
	@touch $@ $(VENV)/.product
