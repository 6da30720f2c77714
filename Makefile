# Needs only Python 3.11 or later. uv goes into .tools, and the locked dependencies into .venv.
PYTHON ?= python3
UV_VERSION = 0.13.15
UV = .tools/bin/uv
SYNC = $(UV) sync --quiet --locked --inexact --compile-bytecode --python "$$($(PYTHON) -c 'import sys; print(sys.executable)')"
BENCHMARKS ?= comparison builder reading audit checking proving cases throughput classroom lecture_hall cold_start uploads room full_room deadline platform_rush gradebook

.PHONY: run test test-slow test-floors lint bench

run: $(UV)
	$(SYNC) --no-dev
	.venv/bin/leaklab $(ARGS)

# Compiled first, or every server that a test starts would compile it again where Python may write no bytecode.
test test-slow: $(UV)
	$(SYNC)
	.venv/bin/python -m compileall -q app
	.venv/bin/pytest -n 2 --dist loadfile --no-loadscope-reorder -m "$(if $(findstring slow,$@),slow,not slow)" $(ARGS)

# The toolkit, and that the command serves, on the oldest libraries that pyproject.toml allows. Those have wheels
# for Python 3.11 only. The released numbers of the made-up table `small` are left to `make test`: it is full of ties
# and gaps, which scikit-learn's own GroupKFold and forests have since come to treat differently.
test-floors: $(UV)
	$(UV) venv --quiet --clear --python 3.11 .venv-floors
	$(UV) pip install --quiet --python .venv-floors --compile-bytecode --resolution lowest-direct --editable . --group toolkit-tests
	.venv-floors/bin/python -m compileall -q app
	.venv-floors/bin/pytest -n 2 --dist loadfile -m "not slow" --ignore tests/lab \
		--deselect "tests/released/test_results.py::test_a_released_recipe_gives_the_same_numbers[small-" $(ARGS)

lint: $(UV)
	$(SYNC) --group bench
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports

bench: $(UV)
	$(SYNC) --group bench
	.venv/bin/python -m benchmarks $(BENCHMARKS)

$(UV):
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Leak Lab needs Python 3.11 or later. Try: make PYTHON=python3.12")'
	$(PYTHON) -m venv .tools
	.tools/bin/python -m pip install --quiet uv==$(UV_VERSION)
