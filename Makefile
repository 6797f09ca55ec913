PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.lock
BENCHMARKS ?= scans tiles embeddings finetuning recipes clinical mil stain bootstrap

.PHONY: install demo test test-slow benchmark lint reference lock

install: .venv/.installed

demo: install
	$(BIN)/msiscreen demo . --write-only
	$(BIN)/snakemake --cores all

test: lint
	@command -v chromium > /dev/null || echo "The browser tests need the system package chromium."
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: .venv/.testable
	$(BIN)/pytest -m slow

benchmark: .venv/.testable
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py $(OPTIONS) || failed=1; done; \
		exit $${failed:-0}

lint: .venv/.testable
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

reference: install
	$(BIN)/python -m msiscreen.study.config.reference

lock: install
	$(BIN)/python -m pip install --quiet uv
	$(BIN)/uv pip compile pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements.lock

.venv/.installed: pyproject.toml requirements.lock
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "msiscreen needs Python 3.11 or later: make PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing into .venv. PyTorch makes this about 7 GB."
	$(PIP) --editable .
	@# PyRadiomics is optional. It needs a C compiler, and its own build fails after Python 3.11.
	@($(PIP) setuptools wheel versioneer && $(PIP) --no-build-isolation pyradiomics==3.0.1) \
		> .venv/pyradiomics.log 2>&1 || echo "PyRadiomics was not built (.venv/pyradiomics.log). Only 'engine: pyradiomics' needs it."
	$(BIN)/python -c "import msiscreen.radiomics.native.engine, msiscreen.tabular.selection.lasso_path"
	$(BIN)/python -m compileall -q src
	touch $@

.venv/.testable: .venv/.installed
	$(PIP) --editable '.[test]'
	@$(BIN)/python -c "import lightgbm" 2> /dev/null || \
		{ echo "LightGBM needs OpenMP: install the system package libgomp1 (macOS: libomp)."; exit 1; }
	touch $@
