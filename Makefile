# Every target makes its own environment in .venv, and needs Python 3.15 or later.
# All but `demo` need a C++ compiler too, for PyBullet.
PYTHON ?= python3
BIN := .venv/bin

# The newest CUDA that the driver supports: 12, 13, or nothing where there is no driver.
CUDA := $(shell nvidia-smi 2>/dev/null | sed -n 's/.*CUDA Version: *\([0-9]*\).*/\1/p')
GPU_EXTRA := $(if $(filter 12,$(CUDA)),cuda12,cuda13)
comma := ,

# With no card, Linux still installs CuPy for the tests, which compile every kernel for the GPU.
EXTRAS_demo := $(if $(CUDA),[$(GPU_EXTRA)])
EXTRAS_test := [dev$(if $(CUDA)$(filter Linux,$(shell uname)),$(comma)$(GPU_EXTRA))]
EXTRAS_benchmark := [benchmarks,view]
EXTRAS_gpu := [dev,$(GPU_EXTRA)]
BESIDE_gpu := "jax[$(GPU_EXTRA)]"

.PHONY: demo test benchmark gpu generated
.PRECIOUS: .venv/%.installed

demo: .venv/demo.installed
	$(BIN)/sapience run sapience_plus --body CartPole-v1

test: .venv/test.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest --numprocesses 2

benchmark: .venv/benchmark.installed
	$(BIN)/python benchmarks/chain.py
	$(BIN)/python benchmarks/chain.py 30 1000
	$(BIN)/python benchmarks/startup.py
	$(BIN)/python benchmarks/files.py
	$(BIN)/python benchmarks/thesis_runtime.py
	$(BIN)/python benchmarks/scaling.py
	$(BIN)/python benchmarks/watching.py
	$(BIN)/python benchmarks/arm.py
	$(BIN)/python benchmarks/learning.py
	$(BIN)/python benchmarks/lifelong.py
	$(BIN)/python benchmarks/architecture.py

gpu: .venv/gpu.installed
	$(BIN)/pytest -m gpu --numprocesses auto --maxprocesses 12
	$(BIN)/python benchmarks/devices.py

# The files in docs/ that are made from the code. Tests say when they are out of date.
generated: .venv/test.installed
	$(BIN)/sapience schema > docs/graph.schema.json
	$(BIN)/sapience show sapience_2009 --brief -o docs/sapience_2009.svg
	$(BIN)/sapience show sapience_2020 --brief -o docs/sapience_2020.svg

# Box2D comes as source, and its build does not declare that it needs SWIG.
.venv/benchmark.installed: | .venv/box2d.built
.venv/box2d.built: | $(BIN)/python
	$(BIN)/python -m pip install --quiet setuptools swig
	PATH="$(CURDIR)/$(BIN):$$PATH" $(BIN)/python -m pip install --quiet --no-build-isolation box2d-py==2.3.8
	@touch $@

.venv/%.installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable ".$(EXTRAS_$*)" $(BESIDE_$*)
	@touch $@

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 15) and "Python 3.15 or later is needed: make PYTHON=python3.15")'
	$(PYTHON) -m venv .venv
