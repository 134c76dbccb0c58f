"""The reduction references against NumPy. Only builds and error messages need no GPU."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest
from numpy.typing import NDArray

from reference.reduction.python import reduction
from reference.reduction.python.reduction import summarize

FOLDER = Path(reduction.__file__).resolve().parents[1]
LOWEST, HIGHEST = -(2**31), 2**31 - 1

# Around a vector, a warp, a block, a block's vectors, and one sweep of a large card's grid.
SIZES = [*range(1, 10), 31, 32, 33, 480, 1023, 1024, 1025, 4095, 4096, 4097, 4100, 118_755]
SIZES += [2**19 + 2, 2**21 - 1, 2**22 + 6]

Pattern = Callable[[np.random.Generator, int], NDArray[np.int64]]


def halves(low: int, high: int) -> Pattern:
    """With an even size, the middle pair is exactly (low, high)."""
    return lambda rng, size: rng.permutation(np.resize([low, high], size))


PATTERNS: dict[str, Pattern] = {
    "handout": lambda rng, size: rng.integers(0, 100_000, size),
    "all-int32": lambda rng, size: rng.integers(LOWEST, HIGHEST + 1, size),
    "around-zero": lambda rng, size: rng.integers(-3, 4, size),
    "near-lowest": lambda rng, size: LOWEST + rng.integers(0, 5000, size),
    "near-highest": lambda rng, size: HIGHEST - rng.integers(0, 5000, size),
    "ascending": lambda rng, size: np.arange(size) - size // 2,
    "descending": lambda rng, size: np.arange(size)[::-1] * 257,
    "all-lowest": halves(LOWEST, LOWEST),
    "all-highest": halves(HIGHEST, HIGHEST),
    "both-extremes": halves(LOWEST, HIGHEST),
    "pair-in-one-window": halves(5, 2047),
    "pair-across-last-window": halves(2047, 2048),
    "pair-across-first-window": halves(2**22 - 1, 2**22),
}


def draw(pattern: str, size: int) -> NDArray[np.int32]:
    return PATTERNS[pattern](np.random.default_rng(size), size).astype(np.int32)


def expected(numbers: NDArray[np.int32]) -> tuple[int, int, float]:
    return int(numbers.max()), int(numbers.min()), float(np.median(numbers.astype(np.int64)))


@pytest.fixture(scope="module")
def cupy() -> ModuleType:
    try:
        reduction.require_gpu()
    except reduction.NoGpuError as error:
        pytest.skip(str(error))
    return sys.modules["cupy"]


@pytest.fixture(scope="module", params=["native", "baseline", "python"])
def program(request: pytest.FixtureRequest, tmp_path_factory: pytest.TempPathFactory) -> list[str]:
    """The command of one version, built in a copy that holds nothing else."""
    copy = tmp_path_factory.mktemp(request.param)
    if request.param == "python":
        shutil.copy(FOLDER / "python" / "reduction.py", copy)
        shutil.copy(FOLDER / "native" / "kernels.cuh", copy)
        return [sys.executable, str(copy / "reduction.py")]
    if not (shutil.which("nvcc") and shutil.which("make")):
        pytest.skip("needs nvcc and make on PATH")
    shutil.copytree(FOLDER / request.param, copy, dirs_exist_ok=True)
    subprocess.run(["make", "-C", str(copy)], check=True, timeout=300)
    return [str(copy / "reduction")]


def run(program: list[str], *arguments: object, **env: str) -> subprocess.CompletedProcess[str]:
    command = [*program, *map(str, arguments)]
    return subprocess.run(
        command, capture_output=True, text=True, timeout=120, env=os.environ | env, check=False
    )


def assert_refused(result: subprocess.CompletedProcess[str], message: str) -> None:
    assert result.returncode > 0
    assert result.stdout == ""
    (line,) = result.stderr.splitlines()
    assert re.search(message, line)


@pytest.mark.parametrize("pattern", PATTERNS)
def test_summarize_matches_numpy(cupy: ModuleType, pattern: str) -> None:
    for size in SIZES:
        numbers = draw(pattern, size)
        assert summarize(cupy.asarray(numbers)) == expected(numbers), f"size {size}"


@pytest.mark.parametrize("places", [1, 32, 1000])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_shortlist_gives_the_same_whether_or_not_it_overflows(cupy, monkeypatch, pattern, places):
    monkeypatch.setattr(reduction, "LEAST_TO_SHORTLIST", 1)
    monkeypatch.setattr(reduction, "VALUES_PER_PLACE", places)
    for size in (10_000, 118_755, 2**21 - 1, 2**22 + 6):
        numbers = draw(pattern, size)
        assert summarize(cupy.asarray(numbers)) == expected(numbers), f"size {size}"


def test_summarize_returns_python_numbers_and_keeps_its_input(cupy: ModuleType) -> None:
    numbers = draw("all-int32", 4096)
    values = cupy.asarray(numbers)
    assert [type(result) for result in summarize(values)] == [int, int, float]
    assert np.array_equal(values.get(), numbers)


def test_views_at_every_alignment(cupy: ModuleType) -> None:
    numbers = draw("descending", 5000)  # so a read past either end changes an extreme
    values = cupy.asarray(numbers)
    for start in range(1, 5):
        for size in [*range(1, 13), 4095, 4096, 4099]:
            part = slice(start, start + size)
            assert summarize(values[part]) == expected(numbers[part]), part


def test_strided_and_many_dimensional_views(cupy: ModuleType) -> None:
    numbers = draw("all-int32", 6000).reshape(60, 100)
    values = cupy.asarray(numbers)
    for part in (np.s_[:], np.s_[::-1], np.s_[:, 7], np.s_[3, ::-3], np.s_[5:9, 1:50], np.s_[2, 3]):
        assert summarize(values[part]) == expected(numbers[part]), part
    assert summarize(values.T) == expected(numbers)
    assert summarize(cupy.broadcast_to(values[0], (4, 100))) == expected(numbers[0])


def test_view_that_starts_inside_a_word(cupy: ModuleType) -> None:
    numbers = draw("all-int32", 1000)
    raw = cupy.asarray(np.frombuffer(b"\0" + numbers.tobytes(), dtype=np.uint8))
    values = raw[1:].view(np.int32)
    assert summarize(values) == expected(numbers)
    assert summarize(values[::3]) == expected(numbers[::3])


def test_threads_on_their_own_streams(cupy: ModuleType) -> None:
    def answers(size: int) -> set[tuple[int, int, float]]:
        with cupy.cuda.Stream(non_blocking=True):
            values = cupy.asarray(draw("all-int32", size))
            return {summarize(values) for _ in range(50)}

    sizes = range(100_000, 100_004)
    with ThreadPoolExecutor(len(sizes)) as pool:
        found = list(pool.map(answers, sizes))
    assert found == [{expected(draw("all-int32", size))} for size in sizes]


def test_summarize_refuses_empty_and_mistyped_arrays(cupy: ModuleType) -> None:
    with pytest.raises(ValueError, match="empty"):
        summarize(cupy.empty(0, dtype=np.int32))
    with pytest.raises(TypeError, match="int32 values, got int64"):
        summarize(cupy.zeros(3, dtype=np.int64))


def test_summarize_refuses_host_arrays() -> None:
    with pytest.raises(TypeError, match="CuPy array"):
        summarize(np.zeros(3, dtype=np.int32))


def test_python_constants_follow_the_header() -> None:
    source = "".join(path.read_text() for path in (FOLDER / "native").glob("*.cuh"))
    assert f"int SAMPLES = {reduction.SAMPLES};" in source
    assert f"int VALUES_PER_PLACE = {reduction.VALUES_PER_PLACE};" in source
    assert f"LEAST_TO_SHORTLIST = 1 << {reduction.LEAST_TO_SHORTLIST.bit_length() - 1};" in source
    assert f"int PASSES = {reduction.PASSES};" in source
    assert f"int THREADS = {reduction.THREADS};" in source
    assert f"sizeof(Workspace) <= {reduction.WORKSPACE_BYTES // 1024} * 1024" in source


@pytest.mark.slow
@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize(
    ("pattern", "size"),
    [("all-lowest", 1), ("both-extremes", 480), ("handout", 4095), ("all-int32", 118_755)],
)
def test_program_prints_results_and_times(
    program: list[str], tmp_path: Path, pattern: str, size: int
) -> None:
    numbers = draw(pattern, size)
    np.savetxt(tmp_path / "data.txt", numbers, fmt="%d")
    result = run(program, tmp_path / "data.txt", size)
    assert result.returncode == 0, result.stderr
    printed = [line.split(": ") for line in result.stdout.splitlines()]
    assert [label for label, _ in printed[:3]] == ["Maximum", "Minimum", "Median"]
    assert tuple(float(value) for _, value in printed[:3]) == expected(numbers)
    assert [value.split()[1] for _, value in printed[3:]] == ["ms"] * 4


@pytest.mark.slow
@pytest.mark.usefixtures("cupy")
@pytest.mark.parametrize(
    "text", [b"\xef\xbb\xbf+7\r\n\r\n -2\t\r\n003\r\n0", b"7\n-2\n3\n0\n99\nnot read\n"]
)
def test_program_reads_untidy_files(program: list[str], tmp_path: Path, text: bytes) -> None:
    (tmp_path / "data.txt").write_bytes(text)
    result = run(program, tmp_path / "data.txt", 4)
    assert result.stdout.startswith("Maximum: 7\nMinimum: -2\nMedian: 1.5\n"), result.stderr


@pytest.mark.slow
@pytest.mark.parametrize(
    ("text", "count", "message"),
    [
        (b"", "1", "holds only 0 of 1"),
        (b"\xef\xbb\xbf1\r\n\r\n2", "3", "holds only 2 of 3"),
        (b"1\nten\n", "2", "entry 2 is not"),
        (b"1\n2.5\n", "2", "entry 2 is not"),
        (b"-\n1\n", "1", "entry 1 is not"),
        (b"2147483647\n2147483648\n", "2", "entry 2 is not"),
        (b"-2147483648\n-2147483649\n", "2", "entry 2 is not"),
        pytest.param(b"9" * 100_000, "1", "entry 1 is not", id="endless-number"),
        *((b"1\n", count, "positive integer") for count in ("0", "-1", "1x", "")),
    ],
)
def test_program_refuses_bad_input(
    program: list[str], tmp_path: Path, text: bytes, count: str, message: str
) -> None:
    (tmp_path / "data.txt").write_bytes(text)
    assert_refused(run(program, tmp_path / "data.txt", count), message)


@pytest.mark.slow
def test_program_refuses_bad_paths_and_usage(program: list[str], tmp_path: Path) -> None:
    assert_refused(run(program, tmp_path / "absent.txt", 1), "cannot read")
    assert_refused(run(program, tmp_path, 1), "cannot read")
    assert_refused(run(program), "usage")


@pytest.mark.slow
def test_program_reports_a_missing_gpu(program: list[str], tmp_path: Path) -> None:
    (tmp_path / "data.txt").write_text("1\n")
    assert_refused(run(program, tmp_path / "data.txt", 1, CUDA_VISIBLE_DEVICES="-1"), "GPU|CuPy")
