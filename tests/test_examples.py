"""Every example gets its verdict, and every reference takes a student's path to full marks."""

import json
from itertools import product

import pytest
from conftest import (
    APPTAINER,
    DOCKER,
    EXAMPLES,
    ROOT,
    graded,
    grader,
    reasons,
    require_gpu,
    write_files,
)

pytestmark = pytest.mark.slow


# For each platform: an example that breaks each rule, one with wrong answers, and one in Python.
FOR_EACH_RULE = {
    "prefix-sum": [
        *("takes-turns", "omp-scan", "racy-counter", "reads-past-the-end", "sign-compare"),
        *("debug-print", "dropped-remainder", "python-serial"),
    ],
    "sieve": [
        *("rank-zero-works", "broadcasts-primes", "perf-prints", "run-time-switch"),
        *("no-time-line", "seeds-one-short", "leaves-out-n", "python-gathers"),
    ],
    "reduction": [
        *("decoy-kernel", "reads-past-the-end", "unguarded-tree", "two-times", "unset-padding"),
        *("volatile-last-warp", "own-chunks", "strided-tree", "interleaved", "max-from-zero"),
        "python-cupy",
    ],
}
# One example for each tool that the image must hold.
IN_THE_IMAGE = {
    "prefix-sum": ["racy-counter", "reads-past-the-end", "takes-turns", "python-flat"],
    "sieve": ["broadcasts-primes", "seeds-one-short", "untiled", "python-gathers"],
    "reduction": ["cub", "unguarded-tree", "does-not-compile"],
}


def verify(assignment, names, sandbox="bwrap"):
    flags = ["--assignment", assignment, "--sandbox", sandbox, "--brief", "--jobs", 2]
    assert " 0 wrong" in grader("verify", *flags, *(f"--only={name}" for name in names)).stdout


@pytest.mark.acceptance
@pytest.mark.parametrize("assignment", IN_THE_IMAGE)
def test_verify(assignment, sandbox_name):
    verify(assignment, [] if sandbox_name == "bwrap" else IN_THE_IMAGE[assignment], sandbox_name)


@pytest.mark.parametrize("assignment", FOR_EACH_RULE)
def test_each_rule_catches_its_example(assignment):
    verify(assignment, FOR_EACH_RULE[assignment])


@pytest.mark.parametrize(
    ("example", "rule", "reason"),
    [("untiled", "sieve2-tiling", "untiled"), ("whole-array", "sieve3-memory", "too_much_memory")],
)
def test_a_wasteful_sieve_is_caught_without_its_longest_checks(example, rule, reason):
    ordinary = f"{rule.partition('-')[0]}-ordinary"
    record = graded("sieve", EXAMPLES / "sieve" / example, [ordinary, rule])
    assert reasons(record) == {rule: reason}


@pytest.mark.acceptance_for("racy-counter-docker", "python-gathers-apptainer")
@pytest.mark.parametrize("sandbox", [DOCKER, APPTAINER])
@pytest.mark.parametrize("example", ["prefix-sum/racy-counter", "sieve/python-gathers"])
def test_an_example_gets_its_verdict_in_the_image(example, sandbox):
    assignment, name = example.split("/")
    verify(assignment, [name], sandbox)


@pytest.mark.acceptance
def test_verify_expects_no_timing_of_an_emulated_reduction():
    flags = ["--assignment", "reduction", "--only", "textbook"]
    assert "1 as expected" in grader("verify", *flags, env={"CUDA_VISIBLE_DEVICES": "-1"}).stdout


@pytest.mark.acceptance_for("native", "sieve", "python")
@pytest.mark.parametrize(
    ("package", "language"),
    list(product(["prefix_sum", "reduction", "sieve"], ["native", "python"])),
)
def test_a_reference_gets_full_correctness_and_is_timed(tmp_path, package, language):
    folder = ROOT / "reference" / package
    files = {
        path.name: path.read_bytes() for path in (folder / language).iterdir() if path.is_file()
    }
    if package == "reduction":
        if language == "python":
            require_gpu()
        files["kernels.cuh"] = (folder / "native" / "kernels.cuh").read_bytes()
    arguments = [package.replace("_", "-"), write_files(tmp_path / "own", files), "--json"]
    record = json.loads(grader("check", *arguments, "--config", EXAMPLES / "demo.toml").stdout)
    assert record["sections"]["correctness"]["score"] == 40
    assert [check for check in record["checks"] if check["status"] != "passed"] == []
    timed = 0 if record["machine"]["emulated"] else len(record["benchmark_points"])
    assert len(record["benchmarks"]) == timed


@pytest.mark.acceptance
def test_the_reductions_baseline_is_right():
    require_gpu()  # a launch for each number is too long to emulate
    baseline = ROOT / "reference" / "reduction" / "baseline"
    assert "40 / 40" in grader("check", "reduction", baseline, "--no-perf").stdout
