# Each target does all its own set-up. The Python is that of .python-version, or `make PYTHON=...`.
VENV ?= .venv
BIN := $(VENV)/bin
export PATH := $(CURDIR)/$(VENV)/wrappers:$(PATH)

.PHONY: demo test doctor programs test-lowest lint setup clean

demo: $(VENV)/installed  ## Train a line follower, check it, drive it and build its bitstream
	@-sh scripts/setup.sh programs iverilog
	$(BIN)/lutwise demo -o out/demo

test:  ## Every check, then every test
	@$(MAKE) --no-print-directory --jobs lint doctor
	OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1 $(BIN)/pytest -n auto --maxprocesses 8 --dist worksteal $(TESTS)

doctor: programs $(VENV)/installed-dev  ## Install and compile the tools that the tests use
	@sh scripts/setup.sh current_verilator $(VENV)
	$(BIN)/lutwise doctor

programs: | $(BIN)/pip  # which may use the package manager too
	@sh scripts/setup.sh programs iverilog icebox_vlog verilator g++ avr-gcc simavr chromium

# The floors are the releases that `make test` last ran on, so this is for when they fall behind.
# Between them, these use every dependency. `make test-lowest LOWEST_TESTS=tests` runs them all.
LOWEST_TESTS ?= tests/cli tests/pymodel/data tests/pymodel/robot/test_file.py tests/boards/host/test_keyboard.py tests/test_wheel.py
LOWEST := $(VENV)/lowest

test-lowest: $(VENV)/installed-dev  ## The main jobs again, with the oldest version allowed of each dependency
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python $(LOWEST)
	$(BIN)/uv pip compile --quiet --python $(LOWEST) --resolution lowest-direct pyproject.toml >$(LOWEST)/floors.txt
	$(BIN)/uv pip install --quiet --python $(LOWEST) --constraints $(LOWEST)/floors.txt --editable ".[dev]" pip
	NUMBA_CACHE_DIR=$(CURDIR)/$(VENV)/lowest-numba $(LOWEST)/bin/pytest -n auto --maxprocesses 8 $(LOWEST_TESTS)

lint: $(VENV)/installed-dev  ## Format, lint, types, and the direction of imports
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: $(VENV)/installed  ## Only install, leaving the command in .venv/bin

clean:
	rm -rf $(VENV) out build dist *.egg-info .*_cache .hypothesis

$(BIN)/pip:
	@PYTHON="$(PYTHON)" sh scripts/setup.sh environment $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing lutwise and its Python packages in $(VENV)."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable .
	@touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/pip
	@echo "Installing lutwise, its Python packages and its test tools in $(VENV)."
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --no-compile --editable ".[dev]"
	@touch $@ $(VENV)/installed
