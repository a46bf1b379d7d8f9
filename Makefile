PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
RANKS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export PATH := $(BIN):$(PATH)

.PHONY: run test lint bench

# mpirun hides the terminal from its ranks, so tell them when there is one.
run: .venv/.mpich
	@if [ -t 1 ]; then export FORCE_COLOR=1; fi; \
	"$(BIN)/mpirun" -n $(RANKS) "$(BIN)/python" -m parallelgp.run $(ARGS)

test: .venv/.mpich .venv/.test
	"$(BIN)/python" -m pytest -q $(ARGS)

lint: .venv/.test .venv/.lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: .venv/.mpich .venv/.bench
	"$(BIN)/python" scripts/bench_kernel.py
	"$(BIN)/python" scripts/bench_search.py
	"$(BIN)/python" scripts/speedup.py

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# A stamp for each extra of pyproject.toml that is installed.
.venv/.%: pyproject.toml .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --editable ".[$*]"
	@touch $@
