"""Every example gets its verdict, and every reference takes a student's path to full marks."""

import json
from itertools import product

import pytest
from conftest import EXAMPLES, ROOT, grader, require_gpu, write_files

pytestmark = pytest.mark.slow


# One example for each tool that the image must hold. `make acceptance` takes them all.
IN_THE_IMAGE = {
    "prefix-sum": ["racy-counter", "reads-past-the-end", "takes-turns", "python-flat"],
    "sieve": ["broadcasts-primes", "seeds-one-short", "untiled", "python-gathers"],
    "reduction": ["cub", "unguarded-tree", "does-not-compile"],
}
# These give right answers, each at the cost of sieving to 2^31. `make acceptance` takes them too.
LEFT_OUT = {
    *("cached-sieve", "works-before-init", "prime-table", "perf-skips-work", "python-cached"),
    *("textbook", "segmented", "untuned", "byte-per-odd", "python-tiled"),
}


@pytest.mark.parametrize("assignment", IN_THE_IMAGE)
def test_verify(assignment, sandbox_name):
    flags = ["--assignment", assignment, "--sandbox", sandbox_name, "--brief", "--jobs", 2]
    names = {path.name for path in (EXAMPLES / assignment).iterdir()}
    if sandbox_name != "bwrap":
        names = IN_THE_IMAGE[assignment]
    elif assignment == "sieve":
        names -= LEFT_OUT
    flags += [f"--only={name}" for name in names]
    assert " 0 wrong" in grader("verify", *flags).stdout


def test_verify_expects_no_timing_of_an_emulated_reduction():
    flags = ["--assignment", "reduction", "--only", "textbook"]
    assert "1 as expected" in grader("verify", *flags, env={"CUDA_VISIBLE_DEVICES": "-1"}).stdout


@pytest.mark.parametrize(
    ("package", "language"),
    [
        *product(["prefix_sum", "reduction"], ["native", "python"]),
        ("sieve", "native"),
        # Each rank that starts has to compile.
        pytest.param("sieve", "python", marks=pytest.mark.acceptance),
    ],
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


@pytest.mark.parametrize("package", ["prefix_sum", "reduction"])
def test_a_baseline_is_right(package):
    if package == "reduction":
        require_gpu()  # a launch for each number is too long to emulate
    baseline = ROOT / "reference" / package / "baseline"
    assert "40 / 40" in grader("check", package.replace("_", "-"), baseline, "--no-perf").stdout
