PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --constraint requirements.lock
BENCHMARKS ?= scans tiles embeddings finetuning recipes clinical mil predict stain bootstrap
SNAKEFILES := --line-length 100 Snakefile workflow
# A study that needs every rule, since the Snakefile cannot be read without one.
SKETCH := build/sketch

.PHONY: install demo test test-slow test-slurm test-conda benchmark lint reference rule-graph lock

install: .venv/.installed

demo: install
	$(BIN)/msiscreen demo . --write-only
	$(BIN)/snakemake --cores all

test: lint
	@command -v chromium > /dev/null || echo "The browser tests need the system package chromium."
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses 2 --dist loadfile

test-slow: .venv/.testable
	$(BIN)/pytest -m slow --ignore tests/cluster/test_slurm.py --ignore tests/cluster/test_conda.py

# Under the clone, since compute nodes do not see this machine's temporary folder.
test-slurm: .venv/.testable
	mkdir -p build
	$(BIN)/pytest -m slow tests/cluster/test_slurm.py --basetemp build/slurm

test-conda: .venv/.testable
	$(BIN)/pytest -m slow tests/cluster/test_conda.py

benchmark: .venv/.testable
	for name in $(BENCHMARKS); do $(BIN)/python benchmarks/$$name.py $(OPTIONS) || failed=1; done; \
		exit $${failed:-0}

lint: .venv/.testable
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/snakefmt --check $(SNAKEFILES)
	$(BIN)/python tests/sketched_studies.py $(SKETCH)
	$(BIN)/snakemake --directory $(SKETCH) --lint

reference: install
	$(BIN)/python -m msiscreen.study.config.reference

# Of the demo. It needs Graphviz.
rule-graph: install
	$(BIN)/msiscreen demo build/demo --write-only
	$(BIN)/snakemake all --directory build/demo --rulegraph > build/rules.dot
	tred build/rules.dot | dot -Tsvg -Granksep=0.3 -o docs/figures/rules.svg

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
