"""Compare the reduction references with CuPy, CUB's sort and one read of the array.

    python -m benchmarks.reduction

Needs a GPU with 16 GB, CuPy and nvcc. The data starts on the device, and the clock stops when
the results are on the host. Contestants take turns, one call each, and every answer is checked.
The exit status is 1 if a target is missed.
"""

from __future__ import annotations

import ctypes
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.table import Table

from reference.reduction.python import reduction
from reference.reduction.python.reduction import INT32, summarize

try:
    import cupy
except ImportError:  # main() reports it
    cupy = None

PEERS_SOURCE = Path(__file__).resolve().parent / "peers" / "reduction_peers.cu"
NATIVE_FOLDER = Path(reduction.__file__).resolve().parents[1] / "native"

HANDOUT_SIZE = 118_755
ROUNDS_BY_SIZE = {HANDOUT_SIZE: 301, 2**24: 101, 2**26: 31, 2**28: 15}
WARM_UP_ROUNDS = 3
RANDOM_PATTERNS = ("0..99,999", "all int32")
PATTERNS = (*RANDOM_PATTERNS, "sorted", "constant", "two-valued")
MOST_PYTHON_OVER_NATIVE = 1.5
HUGE, MOST_READS = 2**28, 1.5

Answer = tuple[float, ...]  # maximum, minimum and median, or the maximum alone


@dataclass(frozen=True)
class Row:
    size: int
    pattern: str
    seconds: dict[str, float]

    @property
    def speed_up(self) -> float:
        return self.seconds["CuPy"] / self.seconds["Python"]

    @property
    def least_speed_up(self) -> int:
        if self.pattern not in RANDOM_PATTERNS:
            return 1
        return 3 if self.size == HANDOUT_SIZE else 5

    @property
    def python_over_native(self) -> float:
        return self.seconds["Python"] / self.seconds["native"]

    @property
    def reads(self) -> float:
        return self.seconds["native"] / self.seconds["one read"]

    @property
    def meets_targets(self) -> bool:
        if self.size == HUGE and self.reads > MOST_READS:
            return False
        near_native = self.python_over_native <= MOST_PYTHON_OVER_NATIVE
        return self.speed_up >= self.least_speed_up and (near_native or self.size == HANDOUT_SIZE)


def build_peers(folder: Path) -> ctypes.CDLL:
    target = folder / "reduction_peers.so"
    architecture = f"-arch=sm_{cupy.cuda.Device().compute_capability}"
    flags = ["-O3", architecture, "-shared", "-Xcompiler=-fPIC", f"-I{NATIVE_FOLDER}"]
    subprocess.run(["nvcc", *flags, "-o", str(target), str(PEERS_SOURCE)], check=True)
    peers = ctypes.CDLL(str(target))
    pointer, integer, size = ctypes.c_void_p, ctypes.c_int, ctypes.c_size_t
    peers.cub_scratch_bytes.restype = size
    peers.native_reference.argtypes = [pointer, integer, pointer, integer, pointer, pointer]
    peers.cub_sort.argtypes = [pointer, integer, pointer, pointer, size, pointer]
    peers.one_read.argtypes = [pointer, integer, pointer, size, pointer]
    return peers


def make_values(pattern: str, size: int) -> cupy.ndarray:
    generator = cupy.random.default_rng(size)
    if pattern == "0..99,999":
        return generator.integers(0, 100_000, size).astype(np.int32)
    if pattern == "constant":
        return cupy.full(size, 42, dtype=np.int32)
    if pattern == "two-valued":
        return cupy.where(generator.random(size) < 0.5, INT32.min, INT32.max).astype(np.int32)
    values = (generator.random(size) * 2**32 + INT32.min).astype(np.int32)
    return cupy.sort(values) if pattern == "sorted" else values


def expected_answer(values: cupy.ndarray) -> Answer:
    ordered = cupy.sort(values)
    middle_sum = int(ordered[(values.size - 1) // 2]) + int(ordered[values.size // 2])
    return int(ordered[-1]), int(ordered[0]), middle_sum / 2


def contestants(peers: ctypes.CDLL, values: cupy.ndarray) -> dict[str, Callable[[], Answer]]:
    multiprocessors = cupy.cuda.Device().attributes["MultiProcessorCount"]
    workspace = cupy.zeros(reduction.WORKSPACE_BYTES, dtype=np.uint8)
    ordered = cupy.empty_like(values)
    scratch = cupy.empty(peers.cub_scratch_bytes(values.size), dtype=np.uint8)
    pinned = cupy.cuda.alloc_pinned_memory(reduction.SUMMARY_FIELDS * values.itemsize)
    summary = np.frombuffer(pinned, dtype=np.int32, count=reduction.SUMMARY_FIELDS)

    def call(peer: Callable[..., int], *arguments: int) -> Answer:
        summary.fill(-1)  # or a peer that wrote nothing would inherit the last one's answer
        if status := peer(values.data.ptr, values.size, *arguments, pinned.ptr):
            raise RuntimeError(f"a peer failed with CUDA error {status}")
        maximum, minimum, lower_middle, upper_middle = summary.tolist()
        return maximum, minimum, (lower_middle + upper_middle) / 2

    def with_cupy() -> Answer:
        queued = values.max(), values.min(), cupy.median(values)  # all three before any wait
        return tuple(result.item() for result in queued)

    return {
        "Python": lambda: summarize(values),
        "native": lambda: call(
            peers.native_reference, workspace.data.ptr, multiprocessors, ordered.data.ptr
        ),
        "CuPy": with_cupy,
        "CUB sort": lambda: call(peers.cub_sort, ordered.data.ptr, scratch.data.ptr, scratch.size),
        "one read": lambda: call(peers.one_read, scratch.data.ptr, scratch.size)[:1],
    }


def measure(peers: ctypes.CDLL, pattern: str, size: int) -> Row:
    values = make_values(pattern, size)
    expected = expected_answer(values)
    calls = contestants(peers, values)
    samples: dict[str, list[float]] = {name: [] for name in calls}
    shuffler = random.Random(size)
    for _ in range(WARM_UP_ROUNDS + ROUNDS_BY_SIZE[size]):
        # In a fixed order, one contestant would always find the caches as another left them.
        for name in shuffler.sample(list(calls), len(calls)):
            cupy.cuda.runtime.deviceSynchronize()
            started = time.perf_counter()
            answer = calls[name]()
            samples[name].append(time.perf_counter() - started)
            if answer != expected[: len(answer)]:
                raise RuntimeError(f"{name} gave {answer}, not {expected}, on {size} {pattern}")
    medians = {name: statistics.median(times[WARM_UP_ROUNDS:]) for name, times in samples.items()}
    return Row(size, pattern, medians)


def tabulate(rows: list[Row]) -> Table:
    card = cupy.cuda.runtime.getDeviceProperties(0)["name"].decode()
    table = Table(title=f"Median microseconds on {card}, CuPy {cupy.__version__}", box=None)
    ratios = "CuPy/Python", "Python/native", "native/read"
    for heading in ("size", "values", *rows[0].seconds, *ratios, "targets"):
        table.add_column(heading, justify="right")
    for row in rows:
        limit = "" if row.size == HANDOUT_SIZE else f" (<= {MOST_PYTHON_OVER_NATIVE})"
        table.add_row(
            f"{row.size:,}",
            row.pattern,
            *(f"{1e6 * seconds:,.1f}" for seconds in row.seconds.values()),
            f"{row.speed_up:.2f} (>= {row.least_speed_up})",
            f"{row.python_over_native:.2f}{limit}",
            f"{row.reads:.2f}" + f" (<= {MOST_READS})" * (row.size == HUGE),
            "met" if row.meets_targets else "MISSED",
        )
    return table


def main() -> int:
    try:
        reduction.require_gpu()
        with tempfile.TemporaryDirectory() as folder:
            peers = build_peers(Path(folder))
        rows = [measure(peers, pattern, size) for size in ROUNDS_BY_SIZE for pattern in PATTERNS]
    except (OSError, RuntimeError, MemoryError, subprocess.CalledProcessError) as error:
        print(f"benchmarks.reduction: {error}", file=sys.stderr)
        return 3
    Console(width=140).print(tabulate(rows))
    return 0 if all(row.meets_targets for row in rows) else 1


if __name__ == "__main__":
    sys.exit(main())
