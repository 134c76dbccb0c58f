"""Grade a class with an earlier commit and then with the current code, with default settings.

python -m benchmarks.grading_since ASSIGNMENT [--students N] [--no-perf] [--only EXAMPLE]
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.side_by_side import ROOT, Target, console, print_targets, run
from grader.judging.examples import example_hand_ins

# Half of each class is right and fast, and the rest is slow, wrong or in Python. The order
# alternates, so that a smaller class is mixed too.
CLASSES = {
    "prefix-sum": (
        *("flat", "dropped-remainder", "flat-two-regions", "four-threads", "reduce-then-scan"),
        *("python-flat", "sign-compare", "crashes", "flat-long-long", "total-as-maximum"),
    ),
    "sieve": (
        *("textbook", "leaves-out-n", "byte-per-odd", "untuned", "segmented"),
        *("python-tiled", "bit-packed", "crashes", "no-time-line", "broadcasts-primes"),
    ),
    "reduction": (
        *("textbook", "median-not-averaged", "gpu-median", "cpu-median", "tree-and-bitonic"),
        *("python-cupy", "interleaved", "dropped-tail", "strided-tree", "max-from-zero"),
    ),
}
LEAST_GAIN = 3


class Graded(NamedTuple):
    seconds: float
    records: dict[str, Any]

    def points(self, student: str, section: str) -> float:
        return float(self.records[student]["sections"][section]["score"] or 0)

    def ratios(self, student: str) -> str:
        timed = self.records[student]["benchmarks"]
        return "".join(f", {each['ratio']:.3g}x" for each in timed)


def graded(code: Path, hand_ins: Path, out: Path, options: Sequence[str]) -> Graded:
    command = [sys.executable, "-m", "grader", "grade", hand_ins, "--out", out, "--seed", "1"]
    started = time.monotonic()
    done = subprocess.run(
        [*map(str, command), *options],
        cwd=code,
        env=os.environ | {"PYTHONPATH": str(code)},
        capture_output=True,
        text=True,
    )
    seconds = time.monotonic() - started
    if done.returncode:
        sys.exit(f"The grader in {code} failed:\n{done.stdout}{done.stderr}")
    records = (json.loads(path.read_bytes()) for path in out.glob("results/*.json"))
    return Graded(seconds, {each["student"]: each for each in records})


def compared(then: Graded, now: Graded) -> list[Target]:
    for student in sorted(now.records):
        each = (
            f"{when.points(student, 'correctness'):g} + {when.points(student, 'performance'):g} "
            f"in {when.records[student]['cost']['wall_seconds']:.0f} s{when.ratios(student)}"
            for when in (then, now)
        )
        console.print(f"{student}: {', now '.join(each)}", soft_wrap=True)
    console.print(f"In all: {then.seconds:.0f} s, now {now.seconds:.0f} s")
    changes = {
        section: [now.points(s, section) - then.points(s, section) for s in now.records]
        for section in ("correctness", "performance")
    }
    return [
        Target("then / now", then.seconds / now.seconds, at_least=LEAST_GAIN),
        Target("for each student", now.seconds / len(now.records), unit=" s"),
        *(Target(f"largest change in {s}", max(c, key=abs), unit="") for s, c in changes.items()),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("assignment", choices=CLASSES)
    parser.add_argument("--students", type=int, default=10)
    parser.add_argument("--commit", default="3b119db", help="Or a folder that holds its files.")
    parser.add_argument("--no-perf", action="store_true")
    parser.add_argument("--only", help="Grade just this example.")
    chosen = parser.parse_args()
    names = list(islice(cycle(CLASSES[chosen.assignment]), chosen.students))
    options = ["--assignment", chosen.assignment, *["--no-perf"] * chosen.no_perf]
    with tempfile.TemporaryDirectory() as name:
        folder, earlier = Path(name), Path(chosen.commit).absolute()
        if not earlier.is_dir():
            run(["git", "-C", ROOT, "archive", "-o", folder / "then.tar", chosen.commit])
            shutil.unpack_archive(folder / "then.tar", earlier := folder / "then")
        run([sys.executable, "-m", "compileall", "-q", earlier / "grader", ROOT / "grader"])
        with example_hand_ins(ROOT / "submissions" / chosen.assignment) as examples:
            paths = {hand_in.student: hand_in.path for hand_in, _ in examples}
            for at, example in enumerate([chosen.only] if chosen.only else names):
                shutil.copytree(paths[example], folder / "class" / f"{at:03}-{example}")
        then = graded(earlier, folder / "class", folder / "then-run", options)
        now = graded(ROOT, folder / "class", folder / "now-run", options)
    print_targets(compared(then, now))


if __name__ == "__main__":
    main()
