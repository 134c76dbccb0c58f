"""Time rescoring and reporting as the class grows: `python -m benchmarks.reporting [ROUNDS]`.

Grades a few sieves, whose records are the largest, and stores their findings for classes of 300
and 3,000, each student with a hand-in and a mark of their own. Then it times `grader rescore`
under weights that change every grade, so that every result and page is written again.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import count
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
from grader.actions.runs.recording import Recorder
from grader.actions.runs.updating import update_run
from grader.classroom.gradebook import open_gradebook
from grader.classroom.lms.downloads import open_download
from grader.classroom.marking import Marker
from grader.model.course import load_course
from grader.model.marks import Mark
from grader.model.results import Record

EXAMPLES = ROOT / "submissions" / "sieve"
CHOSEN = ("textbook", "misses-square", "does-not-compile")
DEMO = ROOT / "submissions" / "demo.toml"
GRADER = (sys.executable, "-m", "grader")
SMALL, LARGE = 300, 3000


def real_records(folder: Path) -> list[Record]:
    flags = ["--assignment", "sieve", "--config", DEMO, *(f"--only={name}" for name in CHOSEN)]
    run([*GRADER, "grade", EXAMPLES, "--out", folder, *flags])
    paths = (folder / "results" / f"{name}.json" for name in CHOSEN)
    return [Record.model_validate_json(path.read_bytes()) for path in paths]


def one_mark(marker: Marker) -> list[Mark]:
    return [marker.documentation("documentation", "8")]


def make_class(
    folder: Path, size: int, records: list[Record], marks: Callable[[Marker], list[Mark]] = one_mark
) -> Path:
    for number in range(size):
        own = folder / "batch" / f"s{number:04}"
        shutil.copytree(EXAMPLES / CHOSEN[number % len(CHOSEN)], own)
        (own / "README").write_text(f"The sieve of s{number:04}.\n")
    opened = open_gradebook(folder / "run", load_course(DEMO), "sieve")
    with open_download(folder / "batch") as download, opened as (book, _):
        book.folder.seed("sieve", None)
        book.collect(download, None, None)
        students = list(book.students.by_id.values())
        markers = (book.marker(each, "ta1", "few comments") for each in students)
        for marker in list(markers):
            book.add_marks(marks(marker))
        recorder = Recorder(book, update_run(book, {}))
    for number, hand_in in enumerate(book.assembler.hand_ins(students)):
        update = {"preparation": hand_in.preparation}
        recorder.store(hand_in, records[number % len(records)].model_copy(update=update))
    return folder / "run"


def rescore(run_folder: Path, points: count, peaks: list[float]) -> float:
    config, correctness = run_folder.with_name("course.toml"), next(points)
    config.write_text(f"sections.correctness = {correctness}")
    started = time.monotonic()
    command = [*GRADER, "rescore", run_folder, "--config", config]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.monotonic() - started
    pages = list(run_folder.glob("report/students/*.html"))
    if status or not all(f"/ {correctness}<" in page.read_text() for page in pages) or not pages:
        raise BenchmarkError(f"{run_folder} was not rescored")
    peaks.append(usage.ru_maxrss / 1024)
    return seconds


def main() -> None:
    peaks: list[float] = []
    with tempfile.TemporaryDirectory() as name:
        records = real_records(Path(name, "real"))
        runs = {size: make_class(Path(name, str(size)), size, records) for size in (SMALL, LARGE)}
        rivals = {
            str(size): partial(rescore, each, count(41), peaks) for size, each in runs.items()
        }
        samples = take_turns(rivals, int(sys.argv[1]) if sys.argv[1:] else 3)
    print_times("grader rescore", samples)
    growth = Target("3,000 over 300", ratio(samples, str(LARGE), str(SMALL)), at_most=12)
    print_targets([growth, Target("peak memory", max(peaks), at_most=1000, unit=" MB")])


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
