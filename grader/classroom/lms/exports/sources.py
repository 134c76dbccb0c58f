"""The sources, laid out for JPlag, MOSS and Dolos."""

import re
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from grader.classroom.gradebook import Gradebook
from grader.classroom.sheets.table import new_sheet
from grader.intake.names import SOURCE_SUFFIXES
from grader.store.files import write_atomically
from grader.util.errors import UsageError


def write_sources(book: Gradebook, out: Path) -> int:
    """Write the sources as they were handed in, without a TA's patches. A group appears once."""
    if out.exists() and (out.is_file() or any(out.iterdir())):
        raise UsageError(
            f"{out} is not empty, and old sources would be compared too. Choose a new folder."
        )
    write = partial(write_atomically, durable=False, access=book.folder.access)
    listings: dict[str, list[list[str]]] = {}
    taken: set[str] = set()
    for student in book.students.leads():
        sources = _sources(book.assembler.files(replace(student, marks=[]))[0])
        if not sources:
            continue
        name = _unused(_plain(student.id), taken)
        for file, content in sources.items():
            write(out / "submissions" / name / file, content)
        # Dolos compares files, all of one language.
        native = [content for file, content in sources.items() if not file.endswith(".py")]
        suffix, parts = ("cpp", native) if native else ("py", list(sources.values()))
        write(out / f"dolos-{suffix}" / f"{name}.{suffix}", b"\n".join(parts))
        listings.setdefault(suffix, []).append([f"{name}.{suffix}", name])
    for suffix, rows in listings.items():
        listing = new_sheet([["filename", "full_name"], *rows]).removeprefix("\ufeff")
        write(out / f"dolos-{suffix}" / "info.csv", listing)
    for file, content in _sources(
        book.assignment.baseline()
        if book.assignment.materials.has("baseline")
        else book.assignment.starter()
    ).items():
        write(out / "base" / file, content)
    return len(taken)


def _sources(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Put the sources in one folder, as MOSS needs.

    None of the three tools knows CUDA's suffixes.
    """
    taken: set[str] = set()
    found = {}
    for name in sorted(name for name in files if name.lower().endswith(SOURCE_SUFFIXES)):
        stem, suffix = _plain(name).rsplit(".", 1)
        suffix = {"cu": "cu.cpp", "cuh": "cuh.h"}.get(suffix.lower(), suffix.lower())
        found[f"{_unused(stem[-200:], taken)}.{suffix}"] = files[name]
    return found


def _plain(name: str) -> str:
    """Make a name safe for the shell's globs, on which those tools rely."""
    return re.sub(r"^[-.]|[^\w.-]", "_", name)


def _unused(name: str, taken: set[str]) -> str:
    while name in taken:
        name += "_"
    taken.add(name)
    return name
