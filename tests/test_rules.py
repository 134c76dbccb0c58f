"""The rules' evidence and tools. test_examples.py holds each rule to its example's verdict."""

import resource

import pytest
from conftest import (
    EXAMPLES,
    edited,
    example_files,
    graded,
    grader,
    plan_for,
    reasons,
    require_gpu,
    write_files,
)

from grader.judging.benches import open_bench
from grader.platforms.sanitizers import run_sanitized
from grader.sandbox import Job

pytestmark = pytest.mark.slow


@pytest.mark.acceptance_for("debug-print", "reduction/reads")
@pytest.mark.parametrize(
    ("example", "rule", "code"),
    [
        ("prefix-sum/reads-past-the-end", "memory-errors", "totals["),
        ("prefix-sum/debug-print", "stray-printing", "std::cout"),
        ("reduction/reads-past-the-end", "memory-errors", "v[i]"),
        ("reduction/unguarded-tree", "data-races", "(t + s) % BLOCK"),
        ("sieve/broadcasts-primes", "sieve1-communication", "MPI_Bcast"),
    ],
)
def test_a_broken_rule_points_at_its_line(example, rule, code):
    assignment = example.partition("/")[0]
    check = {"sieve": "sieve1-ordinary", "reduction": "odd-count"}.get(assignment, "uneven-split")
    (failed,) = graded(assignment, EXAMPLES / example, [check, rule]).failed
    place = failed.places[0]
    assert code in place.code
    lines = (EXAMPLES / example / place.file).read_text().splitlines()
    assert lines[place.line - 1].strip() == place.code


def test_races_are_found_whatever_the_graders_own_stack_limit():
    """Clusters lift it, which would move the libraries into ThreadSanitizer's memory."""
    before = resource.getrlimit(resource.RLIMIT_STACK)
    if before[1] != resource.RLIM_INFINITY:
        pytest.skip("the stack's limit cannot be raised")
    resource.setrlimit(resource.RLIMIT_STACK, (before[1], before[1]))
    try:
        example = EXAMPLES / "prefix-sum/racy-counter"
        record = graded("prefix-sum", example, ["uneven-split", "data-races"])
    finally:
        resource.setrlimit(resource.RLIMIT_STACK, before)
    assert reasons(record) == {"data-races": "data_race"}


def test_an_unlucky_start_of_the_sanitizer_is_repeated():
    script = "[ $(($$ % 20)) = 0 ] || { echo unexpected memory mapping >&2; exit 66; }"
    with open_bench(plan_for("prefix-sum")) as bench:
        assert run_sanitized(bench, Job(["sh", "-c", script], bench.limits.run)).ok


@pytest.mark.parametrize("emulation", ["true", "false"])
def test_the_emulator_steps_in_for_a_gpus_broken_tools_or_else_the_marks_wait(tmp_path, emulation):
    require_gpu()
    tools = write_files(
        tmp_path / "tools", dict.fromkeys(["bin/compute-sanitizer", "bin/ncu"], "exit 1")
    )
    for tool in tools.glob("bin/*"):
        tool.chmod(0o755)
    course = f'sandbox.toolchains = ["{tools}"]\nemulation.enabled = {emulation}\n'
    example = EXAMPLES / "reduction/unguarded-tree"
    race, advice = graded(
        "reduction", example, ["odd-count", "data-races", "coalescing"], course
    ).checks[-2:]
    if emulation == "true":
        assert (race.status, advice.status) == ("failed", "passed")
        assert "Seen by the emulator" in race.message
    else:
        assert (race.is_pending, advice.status, advice.is_pending) == (True, "skipped", False)


@pytest.mark.acceptance
def test_without_archer_the_marks_are_pending_and_doctor_says_why(tmp_path):
    tools = write_files(tmp_path / "tools", {"lib/libarcher.so": "", "lib/libomp.so": ""})
    course = f'sandbox.toolchains = ["{tools}"]\n'
    example = EXAMPLES / "prefix-sum/racy-counter"
    record = graded("prefix-sum", example, ["uneven-split", "data-races"], course)
    assert (record.checks[-1].status, record.sections["correctness"].state) == (
        "skipped",
        "pending",
    )
    config = write_files(tmp_path, {"c.toml": course}) / "c.toml"
    assert "a rule will be pending" in " ".join(grader("doctor", "--config", config).stdout.split())


@pytest.mark.slow
def test_where_a_scans_variables_happen_to_lie_is_not_taken_for_work(tmp_path):
    """Lines that are a Fibonacci number apart share a place in the watcher's table."""
    source = example_files("prefix-sum", "template-double")
    (name,) = [name for name in source if name.endswith(".cpp")]
    read_twice = "v[i] += v[i - 1] + (p < 2 ? 0 : zeros[0] + zeros[6765 * 64]);"
    code = b"static volatile char zeros[6766 * 64];\n" + source[name]
    work = write_files(tmp_path, {name: edited(code, "v[i] += v[i - 1];", read_twice)})
    assert reasons(graded("prefix-sum", work, ["even-split", "shared-work"])) == {}


@pytest.mark.parametrize(
    ("counting", "expected"),
    [
        ("id == 0 ? count_block(0, 1, n, primes, prime_count) : 0", ["not_parallel"]),
        ("id < 2 ? count_block(id, p > 1 ? 2 : 1, n, primes, prime_count) : 0", []),
    ],
    ids=["one-rank", "two-ranks"],
)
def test_the_start_of_mpi_is_not_taken_for_a_quick_sieves_work(tmp_path, counting, expected):
    files = example_files("sieve", "textbook")
    shared = "count_block(id, p, n, primes, prime_count)"
    work = write_files(tmp_path, {**files, "sieve3.c": edited(files["sieve3.c"], shared, counting)})
    record = graded("sieve", work, ["sieve3-ordinary", "sieve3-shared-work"])
    assert list(reasons(record).values()) == expected
