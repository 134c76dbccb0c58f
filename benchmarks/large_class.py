"""Grade a large class of prefix sums: `python -m benchmarks.large_class [STEP ...] [--size N]`.

growth   checks a tenth of the class and all of it, with a job on each core, and compares the
         grader's own processor time and memory
timing   times a fifteenth of the class, one at a time; it follows `growth`
jobs     checks a fifth of the class with one job and with one for every two cores

Each hand-in is an example with a line of its own, and each run starts in an empty folder, so
nothing is reused. A third are wrong, and every verdict is compared with the example's.
"""

import argparse
import contextlib
import itertools
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.side_by_side import ROOT, BenchmarkError, Target, print_targets, usable_cores
from grader.judging.examples import VERDICT_FILE, is_unjudged, mismatches, read_expectation
from grader.model.results import Record
from reference.prefix_sum.assignment import ASSIGNMENT as SCAN

EXAMPLES = ROOT / "submissions" / "prefix-sum"
RIGHT = (
    *("flat", "flat-long-long", "flat-two-regions", "reduce-then-scan"),
    *("serial-cut-off", "template-double", "python-flat", "four-threads"),
)
WRONG = (
    *("hangs", "dropped-remainder", "racy-counter", "crashes", "empty-partition", "int-carry"),
    *("does-not-compile", "one-thread-works", "total-as-maximum", "python-unscanned-totals"),
)
STEPS = ("growth", "timing", "jobs")
LEAST_EFFICIENCY = 0.75
POLL_SECONDS = 0.5


@dataclass(frozen=True)
class Usage:
    wall_seconds: float
    cpu_seconds: float
    memory_mb: float
    records: list[Record]


def example_of(student: str) -> str:
    turn, place = divmod(int(student[1:]), 3)
    return RIGHT[(2 * turn + place - 1) % len(RIGHT)] if place else WRONG[turn % len(WRONG)]


def make_class(folder: Path, size: int) -> Path:
    for student in (f"s{number:05}" for number in range(size)):
        own = folder / "batch" / student
        leave = shutil.ignore_patterns(VERDICT_FILE, "__pycache__")
        shutil.copytree(EXAMPLES / example_of(student), own, ignore=leave)
        for path in own.iterdir():
            with path.open("a") as source:
                source.write(f"{'#' if path.suffix == '.py' else '//'} {student}\n")
    return folder


def grade(folder: Path, *flags: str) -> Usage:
    command = [sys.executable, "-m", "grader", "grade", str(folder / "batch"), "--seed", "1"]
    command += ["--assignment", "prefix-sum", "--out", str(folder / "run"), *flags]
    started, seconds, memory = time.monotonic(), dict[int, float](), 0
    with (
        (folder / "log").open("w") as log,
        psutil.Popen(command, stdout=log, stderr=subprocess.STDOUT) as grader,
    ):
        while grader.poll() is None:
            with contextlib.suppress(psutil.Error):
                workers = (p for p in grader.children() if "--multiprocessing-fork" in p.cmdline())
                own = [grader, *workers]
                seconds |= {each.pid: sum(each.cpu_times()[:2]) for each in own}
                memory = max(memory, sum(each.memory_info().rss for each in own))
            with contextlib.suppress(psutil.TimeoutExpired):
                grader.wait(POLL_SECONDS)
    wall = time.monotonic() - started
    if grader.returncode:
        raise BenchmarkError((folder / "log").read_text()[-2000:])
    paths = sorted(folder.glob("run/results/*.json"))
    records = [Record.model_validate_json(path.read_bytes()) for path in paths]
    return Usage(wall, sum(seconds.values()), memory / 2**20, records)


def check(folder: Path, size: int, jobs: int) -> Usage:
    usage = grade(make_class(folder, size), "--no-perf", "--jobs", str(jobs))
    for record in usage.records:
        name = example_of(record.student)
        for problem in mismatches(SCAN, record, read_expectation(EXAMPLES / name), timed=False):
            print(f"WRONG: {record.student}, a copy of {name}: {problem}")
    pending = sum(map(is_unjudged, usage.records))
    each = statistics.mean(record.cost.wall_seconds for record in usage.records)
    print(
        f"{size} hand-ins, {jobs} at once: {usage.wall_seconds:.1f} s, {each:.1f} s each. The "
        f"grader itself: {usage.cpu_seconds:.1f} s of a core, {usage.memory_mb:.0f} MB. "
        f"{pending} have pending marks.",
        flush=True,
    )
    return usage


def growth(folder: Path, size: int) -> list[Target]:
    jobs = min(usable_cores(), size // 10)
    small, large = check(folder / "small", size // 10, jobs), check(folder / "large", size, jobs)
    return [
        Target("own time, over a tenth's", large.cpu_seconds / small.cpu_seconds, at_most=10),
        Target("own memory, over a tenth's", large.memory_mb / small.memory_mb, at_most=10),
    ]


def timing(folder: Path, size: int) -> list[Target]:
    students = sorted(os.listdir(folder / "large" / "batch"))
    right = (each for each in students if example_of(each) in RIGHT)
    chosen = list(itertools.islice(right, size // 15))
    usage = grade(folder / "large", *(f"--only={each}" for each in chosen))
    states = [each.sections["performance"].state for each in usage.records if each.benchmarks]
    if len(states) != len(chosen):
        raise BenchmarkError(f"only {len(states)} of {len(chosen)} were timed")
    final = states.count("final")
    print(f"{len(chosen)} timed in {usage.wall_seconds:.1f} s, {final} of them final.", flush=True)
    return [Target("timing one hand-in", usage.wall_seconds / len(chosen), unit=" s")]


def jobs(folder: Path, size: int) -> list[Target]:
    many = max(2, usable_cores() // 2)
    # A tenth of the class is too few: its slowest hand-in takes more than one job's share.
    sample = size // 5
    together, alone = check(folder / "many", sample, many), check(folder / "one", sample, 1)
    gain = alone.wall_seconds / together.wall_seconds
    # One job alone keeps more than one core busy, so the target needs two for each.
    least = LEAST_EFFICIENCY * many if usable_cores() >= 2 * many else None
    return [Target(f"{many} jobs against one", gain, at_least=least)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("steps", nargs="*", metavar="STEP", help=", ".join(STEPS))
    parser.add_argument("--size", type=int, default=300)
    given = parser.parse_args()
    steps = set(given.steps or STEPS)
    if not steps <= set(STEPS) or given.size < 30:
        parser.error(f"the steps are {', '.join(STEPS)}, and the size is at least 30")
    steps |= {"growth"} if "timing" in steps else set()
    with tempfile.TemporaryDirectory() as folder:
        chosen = (step for step in (growth, timing, jobs) if step.__name__ in steps)
        try:
            print_targets([target for step in chosen for target in step(Path(folder), given.size)])
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
