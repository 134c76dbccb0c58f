"""Compare the prefix-sum references with libstdc++, TBB and one pass through memory.

python -m benchmarks.prefix_sum [--sweep] [--rounds N]
"""

import argparse
import ctypes
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numba
import numpy as np
from numpy.typing import NDArray

from benchmarks.side_by_side import (
    PEERS,
    BenchmarkError,
    Rival,
    Target,
    console,
    print_targets,
    print_times,
    ratio,
    run,
    take_turns,
    usable_cores,
)
from reference.prefix_sum.python.prefix_sum import prefix_sum

SIZE = 2**26
PARTITION_KIB = (32, 64, 128, 256, 512, 1024)
BLOCK_KIB = (512, 1024, 2048, 4096, 8192, 32768)

NATIVE, PYTHON = "native reference", "Python reference"
LIBSTDCXX, TBB = "libstdc++ parallel partial_sum", "TBB parallel_scan"
SERIAL, ONE_PASS = "serial partial_sum", "one read-and-write pass"

Values = NDArray[np.int32]


class Workload:
    """One input and its answer. Every timed run starts from a fresh copy and is checked."""

    def __init__(self) -> None:
        self.values = np.random.default_rng(0).integers(-100, 101, SIZE, dtype=np.int32)
        self.sums = np.cumsum(self.values, dtype=np.int32)

    def rival(
        self, name: str, scan: Callable[[], object], data: Values, expected: Values | None = None
    ) -> Rival:
        def timed() -> float:
            data[:] = self.values  # also gives the last rival's threads time to fall asleep
            start = time.perf_counter()
            scan()
            seconds = time.perf_counter() - start
            if not np.array_equal(data, self.sums if expected is None else expected):
                raise BenchmarkError(f"{name} gave a wrong answer")
            return seconds

        timed()  # compiles, and starts the threads
        return timed


def load(source: str, library: Path, *flags: str) -> ctypes.CDLL:
    run(["g++", "-fopenmp", "-O3", "-shared", "-fPIC", PEERS / source, "-o", library, *flags])
    return ctypes.CDLL(str(library))


def load_scans(library: Path, *flags: str) -> tuple[ctypes.CDLL, Values]:
    """Build the reference with the handout's flags, and view the vector that it works on."""
    scans = load("scan_library.cpp", library, *flags)
    scans.use_threads(usable_cores())
    scans.allocate.restype = ctypes.POINTER(ctypes.c_int32)
    return scans, np.ctypeslib.as_array(scans.allocate(ctypes.c_size_t(SIZE)), (SIZE,))


def compare(folder: Path, rounds: int) -> None:
    workload = Workload()
    scans, data = load_scans(folder / "scans.so")
    functions: dict[str, Callable[[], object]] = {
        NATIVE: scans.reference,
        PYTHON: partial(prefix_sum, data),
        SERIAL: scans.serial_partial_sum,
        LIBSTDCXX: scans.parallel_partial_sum,
    }
    try:
        tbb = load("scan_tbb.cpp", folder / "tbb.so", "-ltbb")
    except BenchmarkError:
        console.print("Going on without TBB, which did not build (Debian: libtbb-dev).")
    else:
        functions[TBB] = partial(tbb.tbb_scan, data.ctypes, ctypes.c_size_t(SIZE))
    rivals = {name: workload.rival(name, scan, data) for name, scan in functions.items()}
    rivals[ONE_PASS] = workload.rival(ONE_PASS, scans.add_one, data, workload.values + 1)

    samples = take_turns(rivals, rounds)
    print_times(f"2^26 ints, {usable_cores()} threads, Numba on {numba.threading_layer()}", samples)
    print_targets(
        [
            Target("libstdc++ / native", ratio(samples, LIBSTDCXX, NATIVE), at_least=1.5),
            Target("TBB / native", ratio(samples, TBB, NATIVE), at_least=1.5),
            Target("Python / native", ratio(samples, PYTHON, NATIVE), at_most=1.5),
            Target("native / one pass", ratio(samples, NATIVE, ONE_PASS), at_most=1.2),
        ]
    )


def sweep(folder: Path, rounds: int) -> None:
    workload = Workload()
    rivals = {}
    for kib in PARTITION_KIB:
        scans, data = load_scans(folder / f"scans{kib}.so", f"-DPARTITION_BYTES={kib * 1024}")
        name = f"native, {kib} KiB a partition"
        rivals[name] = workload.rival(name, scans.reference, data)
    for kib in BLOCK_KIB:
        name = f"Python, {kib} KiB a block"
        rivals[name] = workload.rival(name, partial(prefix_sum, data, kib * 1024), data)
    title = f"2^26 ints, {usable_cores()} threads, Numba on {numba.threading_layer()}"
    print_times(title, take_turns(rivals, rounds))


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the prefix-sum references and their peers.")
    parser.add_argument("--sweep", action="store_true", help="try block sizes instead")
    parser.add_argument("--rounds", type=int, default=11, help="timed runs of each rival")
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error("--rounds must be at least 1")
    try:
        with tempfile.TemporaryDirectory() as folder:
            (sweep if options.sweep else compare)(Path(folder), options.rounds)
    except BenchmarkError as error:
        print(error, file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
