"""Time what the rules add to `grader check`: `python -m benchmarks.rules [ROUNDS [ASSIGNMENT]]`.

Checks a correct example under the default course and under one whose rules are all switched off,
in turns, with and without timing. Without a GPU the reduction is emulated, which has no timing.
"""

import json
import sys
import tempfile
import time
from collections.abc import Collection
from functools import partial
from pathlib import Path

from benchmarks.side_by_side import (
    ROOT,
    BenchmarkError,
    Target,
    print_targets,
    print_times,
    ratio,
    run,
    take_turns,
)
from grader.judging import make_plan
from grader.model.course import load_course

EXAMPLES = (
    ("prefix-sum", "flat"),
    ("prefix-sum", "python-flat"),
    ("sieve", "textbook"),
    ("sieve", "python-tiled"),
    ("reduction", "textbook"),
    ("reduction", "python-cupy"),
)
MOST_RATIO = 1.5


def check(assignment: str, example: str, config: Path, *flags: str) -> float:
    command = [sys.executable, "-m", "grader", "check", assignment, "--json", "--again", *flags]
    started = time.monotonic()
    printed = run([*command, ROOT / "submissions" / assignment / example, "--config", config])
    seconds = time.monotonic() - started
    if (points := json.loads(printed)["sections"]["correctness"])["score"] != points["max"]:
        raise BenchmarkError(f"{example} did not get full marks for correctness")
    return seconds


def measure(
    without_rules: Path, rounds: int, assignments: Collection[str], has_gpu: bool
) -> list[Target]:
    targets = []
    for assignment, example in (each for each in EXAMPLES if each[0] in assignments):
        untimed = assignment == "reduction" and not has_gpu
        if untimed and example.startswith("python"):
            continue
        for flags in [("--no-perf",)] if untimed else [(), ("--no-perf",)]:
            rivals = {
                name: partial(check, assignment, example, config, *flags)
                for name, config in (("with", ROOT / "grader.toml"), ("without", without_rules))
            }
            samples, title = take_turns(rivals, rounds), " ".join([assignment, example, *flags])
            print_times(title, samples)
            bound = None if flags else MOST_RATIO
            targets.append(Target(title, ratio(samples, "with", "without"), at_most=bound))
    return targets


def main() -> None:
    course = load_course(ROOT / "grader.toml")
    rounds, assignments = (
        int(sys.argv[1]) if sys.argv[1:] else 3,
        set(sys.argv[2:] or course.assignments),
    )
    no_gpu = "reduction" in assignments and make_plan(course, "reduction", seed=0).host.no_gpu
    if no_gpu:
        print(f"The reduction is emulated, and CuPy left out: {no_gpu}")
    switches = [
        f"assignments.{name}.rules.{rule}.enabled = false\n"
        for name, settings in course.assignments.items()
        for rule in settings.rules
    ]
    with tempfile.TemporaryDirectory() as folder:
        without_rules = Path(folder, "grader.toml")
        without_rules.write_text("".join(switches))
        try:
            print_targets(measure(without_rules, rounds, assignments, not no_gpu))
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
