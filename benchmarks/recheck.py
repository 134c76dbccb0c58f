"""Time a recheck after an edit: `python -m benchmarks.recheck [ROUNDS]`.

A correct example gets a one-line bug and fails a check. After the line is fixed, this measures the
time to the first verdict of `grader check --check`, both started anew and under `--watch`, and
compares it with the handout's own build command.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.side_by_side import (
    ROOT,
    BenchmarkError,
    Target,
    print_targets,
    print_times,
    take_turns,
)

MOST_SECONDS = 0.5
# A student takes longer than this over an edit.
EDITING_SECONDS = 1.5
VERDICT, END = "the input that failed last time", "Waiting for the next save"
# Each has an example, its file, the right and the wrong line, a check, and the handout's build.
EDITS = (
    (
        *("prefix-sum/flat", "prefix_sum.cpp", "extra = size % threads;", "extra = 0;"),
        *("uneven-split", "g++ -fopenmp -O3 -Wall prefix_sum.cpp"),
    ),
    (
        *("sieve/textbook", "sieve3.c", "count = id == 0 ? 1 : 0;", "count = 0;"),
        *("sieve3-ordinary", "make -B sieve3"),
    ),
)


def started(command: list[str], folder: Path) -> subprocess.Popen[str]:
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = os.environ | {"PATH": path, "XDG_CACHE_HOME": str(folder.parent / "cache")}
    output = subprocess.PIPE
    return subprocess.Popen(command, cwd=folder, env=env, stdout=output, stderr=output, text=True)


def seconds_until(run: subprocess.Popen[str], words: str) -> float:
    start = time.monotonic()
    assert run.stderr
    if not any(words in line for line in run.stderr):
        raise BenchmarkError(f"It never said: {words}")
    return time.monotonic() - start


def compiling(build: str, folder: Path) -> float:
    start = time.monotonic()
    started(build.split(), folder).communicate()
    return time.monotonic() - start


def anew(source: Path, right: str, wrong: str, command: list[str]) -> float:
    source.write_text(wrong)
    started(command, source.parent).communicate()
    source.write_text(right)
    run = started(command, source.parent)
    seconds = seconds_until(run, VERDICT)
    run.communicate()
    return seconds


def watching(source: Path, right: str, wrong: str, command: list[str]) -> float:
    source.write_text(wrong)
    with started([*command, "--watch"], source.parent) as run:
        seconds_until(run, END)
        time.sleep(EDITING_SECONDS)
        source.write_text(right)
        seconds = seconds_until(run, VERDICT)
        seconds_until(run, END)
        run.terminate()
    return seconds


def main() -> None:
    rounds, targets = int(sys.argv[1]) if sys.argv[1:] else 5, list[Target]()
    for example, name, right, wrong, check, build in EDITS:
        with tempfile.TemporaryDirectory() as temporary:
            folder = shutil.copytree(ROOT / "submissions" / example, Path(temporary, "work"))
            text, command = (folder / name).read_text(), ["grader", "check", "--check", check]
            edit = folder / name, text, text.replace(right, wrong), command
            rivals = {
                "anew": partial(anew, *edit),
                "watching": partial(watching, *edit),
                "compiling": partial(compiling, build, folder),
            }
            samples = take_turns(rivals, rounds)
        print_times(f"{example}: {check}", samples)
        for way in ("anew", "watching"):
            more = median(samples[way]) - median(samples["compiling"])
            targets.append(Target(f"{check} {way}, over compiling", more, None, MOST_SECONDS, " s"))
    print_targets(targets)


if __name__ == "__main__":
    main()
