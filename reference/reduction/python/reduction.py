"""Maximum, minimum and exact median of an int32 CuPy array.

The algorithm is in kernels.cuh and shortlist.cuh, shared with the native version. On small arrays
the kernel takes microseconds, so what counts here is the work around it: a call allocates nothing,
queues three launches and waits once.

As a program: python reduction.py FILE COUNT
"""

from __future__ import annotations

import codecs
import functools
import re
import sys
import threading
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

try:
    import cupy
except ImportError:  # reported in one line when a GPU is first needed
    cupy = None

# These follow kernels.cuh and launch.cuh.
PASSES = 3
SAMPLES = 16
LEAST_TO_SHORTLIST = 1 << 25
VALUES_PER_PLACE = 32
THREADS = 1024
WORKSPACE_BYTES = 32 * 1024
SUMMARY_FIELDS = 4

PASS_NUMBERS = tuple(np.arange(PASSES, dtype=np.int32))  # as the kernel takes them
VALUES_PER_VECTOR = 4
INT32 = np.iinfo(np.int32)
INTEGER = re.compile(rb"[+-]?0*[0-9]{1,10}")


class NoGpuError(RuntimeError):
    """CuPy, the driver or a card is missing."""


def compiled(header: str) -> cupy.RawModule:
    """The headers lie beside this file in a hand-in, else in the native version."""
    here = Path(__file__).resolve().parent
    for folder in (here, here.parent / "native"):
        if (folder / header).is_file():
            # CuPy's cache would not notice a change to an included file.
            kernels = (folder / "kernels.cuh").read_text(encoding="utf-8")
            code = (folder / header).read_text(encoding="utf-8")
            code = code.replace('#include "kernels.cuh"', kernels)
            return cupy.RawModule(code=code, options=("--std=c++17",))
    raise FileNotFoundError(f"{header} is neither in {here} nor in ../native")


def require_gpu() -> None:
    """Raise NoGpuError, saying what is missing, unless kernels can run here."""
    if cupy is None:
        raise NoGpuError("cannot import CuPy: pip install cupy-cuda13x, or cupy-cuda12x")
    try:
        cupy.cuda.runtime.getDeviceCount()
    except RuntimeError as error:
        raise NoGpuError(f"no usable CUDA GPU: {error}") from error


class Selector:
    """The compiled kernel and its buffers on the current device, kept from call to call."""

    def __init__(self) -> None:
        self.kernel = compiled("kernels.cuh").get_function("selection_pass")
        self.multiprocessors: int = cupy.cuda.Device().attributes["MultiProcessorCount"]
        self.workspace = cupy.zeros(WORKSPACE_BYTES, dtype=np.uint8)
        cupy.cuda.get_current_stream().synchronize()  # the first user may be on another stream
        # The GPU can write to pinned host memory, so the results need no copy of their own.
        pinned = cupy.cuda.alloc_pinned_memory(SUMMARY_FIELDS * INT32.dtype.itemsize)
        self.summary = np.frombuffer(pinned, dtype=np.int32, count=SUMMARY_FIELDS)
        self.summary_address = np.uint64(pinned.ptr)
        self.lock = threading.Lock()  # threads take turns with the buffers

    @functools.cached_property
    def shortlist_kernels(self) -> list[cupy.RawKernel]:
        module = compiled("shortlist.cuh")
        return [module.get_function(name) for name in ("sample_medians", "make_shortlist")]

    def run(self, values: cupy.ndarray) -> None:
        """Fill `summary` from a contiguous array."""
        # Every block pays for clearing and merging a histogram, so start no more than can run at
        # once, nor more than it takes to give each thread one vector.
        blocks_with_work = (values.size - 1) // (VALUES_PER_VECTOR * THREADS) + 1
        grid = (min(blocks_with_work, self.multiprocessors),)
        count = np.uint64(values.size)
        if is_huge := values.size >= LEAST_TO_SHORTLIST:
            sample_medians, make_shortlist = self.shortlist_kernels
            sample_medians((SAMPLES,), (THREADS,), (values, count, self.workspace))
            shortlist = cupy.empty(values.size // VALUES_PER_PLACE, dtype=np.int32)
            room = np.uint64(shortlist.size)
            make_shortlist(grid, (THREADS,), (values, count, shortlist, room, self.workspace))
        for pass_number in PASS_NUMBERS:
            arguments = (values, count, is_huge, pass_number, self.workspace, self.summary_address)
            self.kernel(grid, (THREADS,), arguments)
        cupy.cuda.get_current_stream().synchronize()

    def read(self) -> tuple[int, int, float]:
        """The maximum, minimum and median that the last run found."""
        maximum, minimum, lower_middle, upper_middle = self.summary.tolist()
        return maximum, minimum, (lower_middle + upper_middle) / 2


@functools.cache
def selector_for(device_id: int) -> Selector:
    with cupy.cuda.Device(device_id):
        return Selector()


def packed(values: cupy.ndarray) -> cupy.ndarray:
    """The same numbers in one aligned run of memory, in any order. Copies only if it must."""
    if values.data.ptr % values.itemsize:
        # A view into raw bytes. The GPU cannot load an int from there, so move it byte by byte.
        return values[..., None].view(np.uint8).copy().view(np.int32)
    if values.flags.c_contiguous or values.flags.f_contiguous:
        return values
    return values.copy()


def summarize(values: cupy.ndarray) -> tuple[int, int, float]:
    """Return the maximum, minimum and median of all elements, leaving the array unchanged."""
    if cupy is None or not isinstance(values, cupy.ndarray):
        raise TypeError(f"expected a CuPy array, got {type(values).__name__}")
    if values.dtype != INT32.dtype:
        raise TypeError(f"expected int32 values, got {values.dtype}")
    if values.size == 0:
        raise ValueError("an empty array has no maximum, minimum or median")
    device = values.device
    selector = selector_for(device.id)
    with device, selector.lock:
        selector.run(packed(values))
        return selector.read()


def parse_count(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text) > 0):
        raise ValueError(f"the count must be a positive integer, not {text!r}")
    return int(text)


def load_numbers(path: Path, count: int) -> NDArray[np.int32]:
    """The first `count` numbers of a text file, past any byte order mark and white space."""
    try:
        words = path.read_bytes().removeprefix(codecs.BOM_UTF8).split()[:count]
    except OSError as error:
        raise OSError(f"cannot read {path}: {error.strerror}") from error
    numbers = np.empty(len(words), dtype=np.int32)
    allowed = range(INT32.min, INT32.max + 1)
    for index, word in enumerate(words):
        if not INTEGER.fullmatch(word) or (number := int(word)) not in allowed:
            raise ValueError(f"{path}: entry {index + 1} is not a 32-bit integer")
        numbers[index] = number
    if len(numbers) < count:
        raise ValueError(f"{path} holds only {len(numbers)} of {count} numbers")
    return numbers


def report(path: Path, count: int) -> str:
    """The handout's output: three results and four times."""
    started = time.perf_counter()
    numbers = load_numbers(path, count)
    require_gpu()
    selector = selector_for(0)
    values = cupy.empty(count, dtype=np.int32)

    allocated = time.perf_counter()
    values.set(numbers)
    cupy.cuda.get_current_stream().synchronize()
    uploaded = time.perf_counter()
    selector.run(values)
    computed = time.perf_counter()
    maximum, minimum, median = selector.read()  # all that is left of the copy to the host
    finished = time.perf_counter()

    seconds = {
        "Host-to-device copy": uploaded - allocated,
        "Computation": computed - uploaded,
        "Device-to-host copy": finished - computed,
        "Overall": finished - started,
    }
    lines = [
        f"Maximum: {maximum}",
        f"Minimum: {minimum}",
        f"Median: {median:.1f}".removesuffix(".0"),
        *(f"{label} time: {1000 * elapsed:.4f} ms" for label, elapsed in seconds.items()),
    ]
    return "\n".join(lines)


def main(arguments: list[str]) -> int:
    if len(arguments) != 2:
        print("usage: reduction.py FILE COUNT", file=sys.stderr)
        return 2
    try:
        print(report(Path(arguments[0]), parse_count(arguments[1])))
    except (OSError, ValueError, RuntimeError, MemoryError) as error:
        first_line = str(error).partition("\n")[0] or "out of memory"
        print(f"reduction: {first_line}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
