BIN := .venv/bin

.PHONY: demo pictures setup test quick lint acceptance lock

demo: setup
	@$(BIN)/python scripts/demo.py

pictures: demo
	$(BIN)/python scripts/pictures.py

setup:
	@scripts/setup.sh

# TESTS chooses some, as pytest's -k does.
test: setup
	$(BIN)/pytest $(if $(TESTS),-k "$(TESTS)")

# Only the short tests.
quick: setup
	$(BIN)/pytest -q -m "not slow and not acceptance"

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# Every example at ten seeds and once with timing, every test, and the benchmarks. Hours on 2 cores.
acceptance: setup
	$(BIN)/grader verify --no-perf --seed 1 --seeds 10 $(FLAGS)
	$(BIN)/grader verify $(FLAGS)
	$(BIN)/grader verify --config examples/grader.toml $(FLAGS)
	.ci/run long
	$(BIN)/python -m benchmarks.rules
	$(BIN)/python -m benchmarks.emulator
	$(BIN)/python -m benchmarks.emulator_since
	$(BIN)/python -m benchmarks.races
	$(BIN)/python -m benchmarks.planted tuning
	$(BIN)/python -m benchmarks.planted held-out
	$(BIN)/python -m benchmarks.slowness tuning
	$(BIN)/python -m benchmarks.slowness held-out
	$(BIN)/python -m benchmarks.slowness references
	$(BIN)/python -m benchmarks.desk
	$(BIN)/python -m benchmarks.similarity planted
	$(BIN)/python -m benchmarks.containment
	$(BIN)/python -m benchmarks.reporting
	$(BIN)/python -m benchmarks.large_class
	$(BIN)/python -m benchmarks.recheck
	$(BIN)/python -m benchmarks.own_assignment
	$(BIN)/python -m benchmarks.grading_since prefix-sum
	$(BIN)/python -m benchmarks.grading_since sieve
	$(BIN)/python -m benchmarks.grading_since reduction
	$(BIN)/python -m benchmarks.timing prefix-sum regrade neighbour reference double
	$(BIN)/python -m benchmarks.timing sieve regrade neighbour reference double
	$(BIN)/python -m benchmarks.timing reduction regrade neighbour reference double

lock:
	$(or $(wildcard .uv/bin/uv),uv) pip compile --quiet pyproject.toml --universal \
		--python-version 3.11 --all-extras --group dev --annotation-style line \
		--custom-compile-command "make lock" -o requirements.lock
