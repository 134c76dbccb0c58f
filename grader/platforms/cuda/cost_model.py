"""What the emulator's counts would cost on an H100, in round figures."""

from collections import Counter
from collections.abc import Iterable

from grader.platforms.cuda.kernel_reports import HostCall

Counts = Counter[str]

CLOCK, SMS, INSTRUCTIONS_A_CYCLE = 1.7e9, 132, 2
SECTOR_SECONDS = 32 / 3e12
CYCLES_OF_AN_INSTRUCTION, CYCLES_OF_A_LOAD = 4, 300
INSTRUCTIONS_OF_A_WAIT = 4
# With this many warps, the SMs hide their latencies.
ENOUGH_WARPS = 8 * SMS
# Atomics on one line of memory take turns. This many units serve different lines at once.
ATOMIC_UNITS = 64
COPIED_BYTES_A_SECOND = 10e9
CALL_SECONDS = {"launch": 3e-6, "wait": 5e-6, "upload": 8e-6, "download": 8e-6, "allocate": 30e-6}


def pipes(counts: Counts) -> tuple[float, float, float]:
    """The seconds for instructions, global memory and shared memory, with the whole GPU at work."""
    return (
        counts["instructions"] / (SMS * INSTRUCTIONS_A_CYCLE * CLOCK),
        counts["sectors"] * SECTOR_SECONDS,
        counts["turns"] / (SMS * CLOCK),
    )


def atomic_seconds(line: Counts) -> float:
    return line["atomics"] / CLOCK / min(ATOMIC_UNITS, max(1, line["atomic_lines"]))


def busy_seconds(line: Counts, kernel: Counts) -> float:
    """The three pipes work side by side, so a kernel takes as long as its slowest."""
    whole = pipes(kernel)
    return sum(pipes(line)) * max(whole) / (sum(whole) or 1) + atomic_seconds(line)


def latency_seconds(line: Counts, kernel: Counts) -> float:
    """Return the time added when a launch has too few warps to hide the latency of each step."""
    warps = kernel["warps"] / max(1, kernel["launches"])
    cycles = CYCLES_OF_AN_INSTRUCTION * line["instructions"] + CYCLES_OF_A_LOAD * line["loads"]
    return cycles / CLOCK * max(0, 1 / max(1, warps) - 1 / ENOUGH_WARPS)


def call_seconds(calls: Iterable[HostCall]) -> float:
    return sum(CALL_SECONDS[c.kind] * c.times + c.bytes / COPIED_BYTES_A_SECOND for c in calls)
