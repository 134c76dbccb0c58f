"""Functions that look in a hand-in for what the handout asks for besides the code.

List any of `readme`, `makefile`, `job_scripts`, `report`, `screenshot`, `plot` and `no_data_files`
in an assignment's `deliverables`. Each takes the hand-in's files and says what it found.

Example:
    assert deliverables.readme({"README.md": b"Run make."}).state == "found"
    assert deliverables.plot({"README.md": b"Run make."}).state == "missing"
"""

import re
from collections.abc import Callable, Iterable
from pathlib import PurePosixPath

from grader.intake.names import (
    DOCUMENTS,
    NOTES,
    PICTURES,
    README,
    SHEETS,
    SOURCE_SUFFIXES,
    is_makefile,
)
from grader.intake.submission import plain_text
from grader.model.results import Delivery
from grader.platforms.building.sources import PROJECT_SUFFIXES, with_suffix
from grader.sandbox import Files

Deliverable = Callable[[Files], Delivery]

REPORT = re.compile(r"report|write[ _-]?up|analysis")
SCREENSHOT = re.compile(r"screen|shot|capture|terminal|console")
PLOT = re.compile(r"plot|graph|chart|speed[ _-]?up|scaling|fig")
SCHEDULER = re.compile(rb"^#\s?(SBATCH|PBS|BSUB|COBALT|\$) ", re.MULTILINE)
LAUNCHER = re.compile(rb"\b(mpirun|mpiexec|srun|ibrun|aprun)\b")
NUMBER = re.compile(rb"[-+]?\d+(\.\d*)?([eE][-+]?\d+)?")
LEAST_DATA_NUMBERS, HEAD_BYTES, MOST_NAMED = 32, 1 << 14, 10


def readme(files: Files) -> Delivery:
    named = [name for name in _named(files, README) if plain_text(files[name]).strip()]
    return _delivery("README", named, _maybe(files, *NOTES, *DOCUMENTS, unless=REPORT))


def makefile(files: Files) -> Delivery:
    found = list(filter(is_makefile, files))
    sources = with_suffix(files, *SOURCE_SUFFIXES)
    if not found and sources and sources == with_suffix(files, ".py"):
        return Delivery(title="makefile", state="none", files=[])
    return _delivery("makefile", found + with_suffix(files, *PROJECT_SUFFIXES))


def job_scripts(files: Files) -> Delivery:
    prose = (*SOURCE_SUFFIXES, *NOTES, *DOCUMENTS)
    others = [name for name in files if not name.lower().endswith(prose)]
    others = [name for name in others if name not in _named([name], README)]
    scripts = [name for name in others if SCHEDULER.search(_head(files[name]))]
    launching = [name for name in others if LAUNCHER.search(_head(files[name]))]
    return _delivery("job scripts", scripts, with_suffix(launching, ".sh", ".bash", ".job"))


def report(files: Files) -> Delivery:
    named = _named(with_suffix(files, *DOCUMENTS, *NOTES), REPORT)
    return _delivery("report", named, _maybe(files, *DOCUMENTS, unless=README))


def screenshot(files: Files) -> Delivery:
    named = _named(with_suffix(files, *PICTURES, *DOCUMENTS), SCREENSHOT)
    return _delivery("screenshot", named, _maybe(files, *PICTURES, *DOCUMENTS, unless=PLOT))


def plot(files: Files) -> Delivery:
    kinds = (*PICTURES, *DOCUMENTS, *SHEETS)
    named = _named(with_suffix(files, *kinds), PLOT)
    return _delivery("plot", named, _maybe(files, *kinds, unless=SCREENSHOT))


def is_data(content: bytes) -> bool:
    words = _head(content).split()[:-1]  # the last may be cut off
    return len(words) >= LEAST_DATA_NUMBERS and all(map(NUMBER.fullmatch, words))


def no_data_files(files: Files) -> Delivery:
    data = sorted(name for name, content in files.items() if is_data(content))
    return Delivery(
        title="data files", state="unwanted" if data else "none", files=data[:MOST_NAMED]
    )


def _delivery(title: str, found: list[str], maybe: Iterable[str] = ()) -> Delivery:
    names = sorted(found or maybe)[:MOST_NAMED]
    return Delivery(
        title=title, state="found" if found else "unclear" if names else "missing", files=names
    )


def _named(names: Iterable[str], pattern: re.Pattern[str]) -> list[str]:
    return [name for name in names if pattern.search(PurePosixPath(name).name.lower())]


def _maybe(files: Files, *suffixes: str, unless: re.Pattern[str]) -> list[str]:
    """Files of a fitting kind whose name does not say that they are something else."""
    names = [name for name in with_suffix(files, *suffixes) if files[name].strip()]
    return sorted(set(names) - set(_named(names, unless)))


def _head(content: bytes) -> bytes:
    return plain_text(content[:HEAD_BYTES])
