PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
RANKS ?= $(shell nproc 2>/dev/null || getconf _NPROCESSORS_ONLN)
export PATH := $(BIN):$(PATH)

.PHONY: run test lint bench test-open-mpi test-slurm

# mpirun hides the terminal from its ranks, so tell them when there is one.
run: .venv/.mpich
	@if [ -t 1 ]; then export FORCE_COLOR=1; fi; \
	"$(BIN)/mpirun" -n $(RANKS) "$(BIN)/python" -m parallelgp.run $(ARGS)

test: .venv/.mpich .venv/.test
	"$(BIN)/python" -m pytest -q -n 2 --dist worksteal $(ARGS)

# These two need root on Debian, and install the packages that they use.
test-open-mpi: .venv/.mpich .venv/.test
	.ci/with-open-mpi "$(BIN)/python" -m pytest -q tests/test_on_ranks.py tests/parallel \
		tests/cli/test_reproducibility.py tests/cli/test_interruptions.py tests/site/mixed_mpi.py

test-slurm: .venv/.mpich .venv/.test
	.ci/with-slurm "$(BIN)/python" -m pytest -q tests/site/slurm_jobs.py

lint: .venv/.test .venv/.lint
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/mypy"
	"$(BIN)/lint-imports"

bench: .venv/.mpich .venv/.bench
	"$(BIN)/python" scripts/bench_all.py $(ARGS)

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv

# A stamp for each extra of pyproject.toml that is installed.
.venv/.%: pyproject.toml .venv/pyvenv.cfg
	"$(BIN)/python" -m pip install --quiet --editable ".[$*]"
	@touch $@
