"""Measure the grader's overhead: `python -m benchmarks.batch [ASSIGNMENT ...] [-- GRADE FLAGS]`.

Grades the examples as one batch with one job, and sets the time in compilers and measured programs
against the wall time of the whole command. Runs that timed out count on neither side.
"""

import contextlib
import json
import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import psutil

from benchmarks.side_by_side import ROOT, BenchmarkError, Target, print_targets
from grader.judging.examples import example_hand_ins

ASSIGNMENTS = ("prefix-sum", "sieve", "reduction")
# The target is this much plus 3x the largest input. The grader never holds a timed input, so
# only the fixed part is allowed here.
MEMORY_TARGET_MB = 200
POLL_SECONDS = 0.2


def own_memory_mb(grader: psutil.Process) -> float:
    """Sum the peak memory of the grader and its sandbox agents, without the programs they run."""
    kilobytes = 0
    for process in [grader, *grader.children(recursive=True)]:
        with contextlib.suppress(psutil.Error, OSError):
            is_agent = any("grader.sandbox.inside" in word for word in process.cmdline())
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = re.search(r"VmHWM:\s+(\d+)", status)
            kilobytes += int(peak[1]) if peak and (is_agent or process == grader) else 0
    return kilobytes / 1024


def peak_memory_mb(grader: psutil.Popen) -> float:
    """Wait for the grader to end, and return its peak memory."""
    memory = 0.0
    while grader.poll() is None:
        with contextlib.suppress(psutil.Error):
            memory = max(memory, own_memory_mb(grader))
        time.sleep(POLL_SECONDS)
    return memory


def measure(assignment: str, flags: list[str]) -> list[Target]:
    with tempfile.TemporaryDirectory() as batch, tempfile.TemporaryDirectory() as run:
        with example_hand_ins(ROOT / "submissions" / assignment) as examples:
            for hand_in, _ in examples:
                shutil.copytree(hand_in.path, Path(batch, hand_in.student))
        command = [sys.executable, "-m", "grader", "grade", batch]
        command += ["--assignment", assignment, "--out", run, "--jobs", "1", *flags]
        started = time.monotonic()
        with psutil.Popen(command) as grader:
            memory = peak_memory_mb(grader)
        wall = time.monotonic() - started
        if grader.returncode:
            raise BenchmarkError(f"grading {assignment} ended with status {grader.returncode}")
        costs = [json.loads(path.read_text())["cost"] for path in Path(run).glob("results/*.json")]
    wall -= sum(cost["timeout_seconds"] for cost in costs)
    share = 100 * sum(cost["program_seconds"] for cost in costs) / wall
    return [
        Target(f"{assignment}: {len(costs)} hand-ins, without timeouts", wall, unit=" s"),
        Target(f"{assignment}: in compilers and programs", share, at_least=80, unit="%"),
        Target(f"{assignment}: the grader's memory", memory, at_most=MEMORY_TARGET_MB, unit=" MB"),
    ]


def main() -> None:
    words = sys.argv[1:]
    split = words.index("--") if "--" in words else len(words)
    chosen, flags = words[:split] or ASSIGNMENTS, words[split + 1 :]
    try:
        print_targets([target for name in chosen for target in measure(name, flags)])
    except BenchmarkError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
