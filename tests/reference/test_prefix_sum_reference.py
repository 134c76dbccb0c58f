"""The prefix-sum references and baseline against NumPy."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

SOURCES = Path(__file__).parents[2] / "reference" / "prefix_sum"
PYTHON = SOURCES / "python" / "prefix_sum.py"
ELEMENTS = ("long long", "float", "signed char")  # vectors of 8 and 4 bytes, and no vectors
REPORT = r"Time: [\d.]+ s, size: {size}, threads: {threads}\n"

needs_compiler = pytest.mark.skipif(not shutil.which("g++"), reason="g++ is not installed")


def build(source: Path, folder: Path, *flags: str) -> Path:
    program = folder / "scan"
    command = [
        "g++",
        "-fopenmp",
        "-O3",
        "-Wall",
        "-Werror",
        *flags,
        str(source),
        "-o",
        str(program),
    ]
    subprocess.run(command, check=True)
    return program


def run(*command: str | Path, threads: int = 2) -> subprocess.CompletedProcess[str]:
    environment = {**os.environ, "OMP_NUM_THREADS": str(threads), "NUMBA_NUM_THREADS": str(threads)}
    environment["NUMBA_OPT"] = "0"  # compiles sooner
    return subprocess.run(command, env=environment, capture_output=True, text=True, timeout=120)


def assert_scans(program: Path, sizes: tuple[int, ...], thread_counts: tuple[int, ...]) -> None:
    """The program's own main checks every sum, on an input with negative values."""
    for size in sizes:
        for threads in thread_counts:
            done = run(program, str(size), threads=threads)
            assert done.returncode == 0, (size, threads, done.stderr)
            assert re.fullmatch(REPORT.format(size=size, threads=threads), done.stdout)


@pytest.fixture(scope="module", params=["native", "baseline"])
def program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> Path:
    return build(SOURCES / request.param / "prefix_sum.cpp", tmp_path_factory.mktemp("scan"))


@needs_compiler
def test_any_size_on_any_thread_count(program: Path) -> None:
    assert_scans(program, (0, 1, 2, 15, 17, 33, 1000), (1, 2, 3, 16))
    assert_scans(program, (2**19 + 13, 2**20 + 77), (3,))


@needs_compiler
@pytest.mark.parametrize("arguments", [["x"], ["-1"], [""], ["3.5"], ["1", "2"], ["9" * 30]])
def test_a_bad_argument_gets_one_line(program: Path, arguments: list[str]) -> None:
    done = run(program, *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1)


@needs_compiler
@pytest.mark.slow
@pytest.mark.parametrize("element", ELEMENTS)
def test_other_element_types_over_many_blocks(element: str, tmp_path: Path) -> None:
    source = SOURCES / "native" / "prefix_sum.cpp"
    program = build(source, tmp_path, f"-DELEMENT={element}", "-DPARTITION_BYTES=1024")
    assert_scans(program, (0, 5, 30_011), (1, 3, 16))


@pytest.mark.slow
def test_python_matches_numpy() -> None:
    pytest.importorskip("numba")
    from reference.prefix_sum.python.prefix_sum import prefix_sum

    random = np.random.default_rng(0)
    for size in (0, 1, 2, 15, 16, 17, 255, 256, 257, 5003):
        for start in (0, 1, 7):  # moves the array against the cache lines
            for block_bytes in (12, 1024, 2**20):
                padded = random.integers(-(2**31), 2**31, start + size + 16, dtype=np.int32)
                expected = padded.copy()
                inside = slice(start, start + size)
                expected[inside] = np.cumsum(padded[inside], dtype=np.int32)
                prefix_sum(padded[inside], block_bytes)
                np.testing.assert_array_equal(padded, expected)

    interleaved = np.ones(6, np.int32)
    prefix_sum(interleaved[::2])
    assert interleaved.tolist() == [1, 1, 2, 1, 3, 1]
    with pytest.raises(TypeError, match="int32"):
        prefix_sum(np.ones(3, np.int64))  # type: ignore[arg-type]


@pytest.mark.slow
def test_python_runs_as_a_program_on_sixteen_threads() -> None:
    pytest.importorskip("numba")
    done = run(sys.executable, PYTHON, "5000011", threads=16)
    assert done.returncode == 0, done.stderr
    assert re.fullmatch(REPORT.format(size=5000011, threads=16), done.stdout)
