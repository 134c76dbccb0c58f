"""Measure unruly hand-ins: `python -m benchmarks.containment [bombs] [printing] [hangs]`."""

import bz2
import gzip
import json
import lzma
import subprocess
import sys
import tarfile
import tempfile
import time
import zipfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psutil

from benchmarks.batch import peak_memory_mb
from benchmarks.side_by_side import ROOT, BenchmarkError, Target, print_targets, ratio, take_turns
from grader.intake import HandInError, read_submission
from grader.model.course import load_course

EXPANSION, PIECE = 10 << 30, 16 << 20
SCAN_STARTS = "const size_t size = data.size();"
# Each correct example is made to hang by adding the second text after the first.
HANGS = {
    "prefix-sum/flat": (SCAN_STARTS, "for (volatile int i = 1; i;) {}"),
    "prefix-sum/python-flat": ("def prefix_sum(data):", "\n    while True: pass"),
    "sieve/textbook": ("MPI_Init(&argc, &argv);", "for (volatile int i = 1; i;) {}"),
    "sieve/python-tiled": ("def count_primes(n, comm):", "\n    while True: pass"),
}


def altered(example: str, line: str, addition: str, folder: Path) -> Path:
    copy = folder / example
    copy.mkdir(parents=True, exist_ok=True)
    for path in filter(Path.is_file, (ROOT / "submissions" / example).iterdir()):
        (copy / path.name).write_text(path.read_text().replace(line, line + addition))
    return copy


def check(example: str, path: Path, reason: str | None, *flags: str) -> tuple[float, float]:
    """Return the seconds and the grader's peak MB. Every check must end with `reason`."""
    command = [sys.executable, "-m", "grader", "check", example.partition("/")[0], path, "--json"]
    command.append("--again")  # or unchanged code would keep its last verdicts
    started = time.monotonic()
    with tempfile.TemporaryFile() as record:
        with psutil.Popen([*command, *flags], stdout=record, stderr=subprocess.DEVNULL) as grader:
            memory = peak_memory_mb(grader)
        seconds = time.monotonic() - started
        record.seek(0)
        found = {each["reason"] for each in json.load(record)["checks"] if each["cases_run"]}
    if found != {reason}:
        raise BenchmarkError(f"{path} should end with {reason}, and not with {found}")
    return seconds, memory


def write_bombs(folder: Path) -> Iterator[Path]:
    """Write archives that expand to 10 GB. In the tars, each file is within the size limit."""
    member = tarfile.TarInfo("zeros.cpp")
    member.size = PIECE
    for suffix, module in (("gz", gzip), ("bz2", bz2), ("xz", lzma)):
        path = folder / f"bomb.tar.{suffix}"
        path.write_bytes(module.compress(member.tobuf() + bytes(PIECE)) * (EXPANSION // PIECE))
        yield path
    with (
        zipfile.ZipFile(folder / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("zeros.cpp", "w", force_zip64=True) as file,
    ):
        for _ in range(EXPANSION // PIECE):
            file.write(bytes(PIECE))
    yield folder / "bomb.zip"


def bombs(folder: Path) -> Iterator[Target]:
    limits = load_course(ROOT / "grader.toml").hand_ins
    for path in write_bombs(folder):
        started = time.monotonic()
        try:
            read_submission(path, limits)
        except HandInError as error:
            seconds = time.monotonic() - started
            yield Target(f"{path.name}: {error}", seconds, at_most=2, unit=" s")
        else:
            raise BenchmarkError(f"{path.name} was not refused")


def printing(folder: Path) -> Iterator[Target]:
    example = "prefix-sum/flat"
    endless = altered(example, SCAN_STARTS, 'for (;;) std::cout << "\\xff again\\n";', folder)
    quiet = check(example, ROOT / "submissions" / example, None, "--no-perf")[1]
    loud = check(example, endless, "output_limit", "--no-perf")[1]
    yield Target("endless printing: more memory", loud - quiet, at_most=50, unit=" MB")


def hangs(folder: Path) -> Iterator[Target]:
    def seconds(example: str, path: Path, reason: str | None, *flags: str) -> float:
        return check(example, path, reason, *flags)[0]

    for example, change in HANGS.items():
        good = partial(seconds, example, ROOT / "submissions" / example, None)
        rivals = {
            "hangs": partial(seconds, example, altered(example, *change, folder), "timeout"),
            "good": good,
            "good, --no-perf": partial(good, "--no-perf"),
        }
        samples = take_turns(rivals, rounds=1)
        yield Target(f"{example} made to hang", samples["hangs"][0], unit=" s")
        for name in list(rivals)[1:]:
            yield Target(f"  over {name}", ratio(samples, "hangs", name), at_most=3)


def main() -> None:
    steps = {step.__name__: step for step in (bombs, printing, hangs)}
    if unknown := set(sys.argv[1:]) - set(steps):
        sys.exit(f"{min(unknown)} is none of: {', '.join(steps)}")
    with tempfile.TemporaryDirectory() as folder:
        try:
            chosen = (steps[name] for name in sys.argv[1:] or steps)
            print_targets([target for step in chosen for target in step(Path(folder))])
        except BenchmarkError as error:
            sys.exit(str(error))


if __name__ == "__main__":
    main()
