"""Applying the course's repairs to a build, and saying exactly what each one changes."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Self

from grader.intake.names import SOURCE_SUFFIXES, is_makefile
from grader.model.course import RepairSettings
from grader.model.results import Repair
from grader.sandbox import Files
from grader.util.text import excerpt

GROUP = re.compile(r"\\g<(\w+)>")
# The course's patterns may be slow on lines that are far longer than any written by hand.
LONGEST_LINE, MOST_EDITED_BYTES, SHOWN_LINES = 1000, 2 << 20, 30


@dataclass(frozen=True)
class Workpiece:
    """A hand-in's files as they are built. An edit keeps each line's number."""

    files: Files
    options: str = ""
    """Compiler options that follow the makefile's own."""
    repairs: tuple[Repair, ...] = ()
    variant: str = ""
    """The options of an instrumented build, which come after all others."""

    def with_files(self, files: Files) -> Self:
        return replace(self, files={**self.files, **files})

    def noting(self, repair: Repair) -> Self:
        return replace(self, repairs=(*self.repairs, repair))


def repaired(
    piece: Workpiece, log: str, known: Mapping[str, RepairSettings], by_make: bool
) -> Workpiece | None:
    """Apply the first repair that the log calls for and that changes something, if any."""
    lines = [line[:LONGEST_LINE] for line in log.splitlines()]
    for name, settings in known.items():
        if not (settings.enabled and settings.when):
            continue
        if settings.edit == "makefile" and not by_make:
            continue
        for found in filter(None, map(re.compile(settings.when).search, lines)):
            if result := _applied(piece, name, settings, found):
                return result
    return None


def _applied(
    piece: Workpiece, name: str, settings: RepairSettings, found: re.Match[str]
) -> Workpiece | None:
    files, changes = dict(piece.files), []
    if settings.edit:
        pattern = re.compile(_filled(settings.replace, found, escaped=True))
        replacement = _filled(settings.by, found, escaped=False)
        for path in _to_edit(files, settings.edit):
            lines = files[path].decode(errors="surrogateescape").split("\n")
            for at, line in enumerate(lines):
                new = pattern.sub(replacement, line) if len(line) <= LONGEST_LINE else line
                if new != line:
                    lines[at] = new
                    changes += [f"{path}:{at + 1}", f"- {line}", f"+ {new}"]
            files[path] = "\n".join(lines).encode(errors="surrogateescape")
    options = GROUP.sub(lambda group: found[group[1]] or "", settings.options)
    if options and f" {options} " not in f"{piece.options} ":
        changes.append(f"Added to the compiler's options: {options}")
        piece = replace(piece, options=f"{piece.options} {options}")
    if not changes:
        return None
    cause, change = excerpt(found.string), excerpt("\n".join(changes), SHOWN_LINES)
    repair = Repair(id=name, about=settings.about, cause=cause, change=change)
    return replace(piece, files=files).noting(repair)


def _filled(template: str, found: re.Match[str], escaped: bool) -> str:
    """Fill in the named groups of `when`. Other groups are left for the substitution."""

    def text(group: re.Match[str]) -> str:
        if group[1] not in found.re.groupindex:
            return group[0]
        value = found[group[1]] or ""
        return re.escape(value) if escaped else value.replace("\\", "\\\\")

    return GROUP.sub(text, template)


def _to_edit(files: Files, kind: str) -> Iterator[str]:
    budget = MOST_EDITED_BYTES
    for name in sorted(files, key=lambda name: len(files[name])):
        makes = is_makefile(name) or name.endswith(".mk")
        if makes if kind == "makefile" else name.lower().endswith(SOURCE_SUFFIXES):
            budget -= len(files[name])
            if budget >= 0:
                yield name
