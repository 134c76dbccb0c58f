"""Building a hand-in: its own way first, then with repairs, then by the standard command."""

import posixpath
import re
import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Generic, NamedTuple, TypeVar

from grader.intake.names import MAKEFILE_NAMES
from grader.model.results import Failure, Repair
from grader.platforms.bench import Bench
from grader.platforms.building import sources
from grader.platforms.building.removed import removed_feature
from grader.platforms.building.repairs import Workpiece, repaired
from grader.platforms.building.running import Broken, Builder, Executable, notes_on
from grader.sandbox import Files
from grader.util.text import excerpt

MOST_REPAIRS = 16
SOURCE_ERROR = re.compile(r"(?::\d+:\d+|\(\d+\)): (?:fatal )?error")
NOTHING_TO_BUILD = re.compile("No rule to make|made no executable")
MACRO = re.compile(r"(?<!\S)-D\w{1,99}(?:=[\w.+-]{1,99})?(?!\S)")
OUTSIDE = re.compile(
    r"(?<![^\s'])((?:/|\.\./)[^\n:']{1,300})"
    r"(?:: (?:No such file|Permission denied)|'[.,] +(?:needed by|Stop))"
)


Made = TypeVar("Made", covariant=True)
Next = TypeVar("Next")


@dataclass(frozen=True)
class BuildResult(Generic[Made]):
    made: Made | Failure
    repairs: Sequence[Repair] = ()
    notes: Sequence[str] = ()

    def then(self, step: Callable[[Made], Next | Failure]) -> "BuildResult[Next]":
        made = self.made if isinstance(self.made, Failure) else step(self.made)
        return BuildResult(made, self.repairs, self.notes)


class BuildMethod(ABC):
    """How an assignment's compiled hand-ins are found and built."""

    @abstractmethod
    def solutions(self, files: Files) -> list[str]:
        """The sources that each look like a whole solution."""

    @abstractmethod
    def build(self, bench: Bench, files: Files) -> BuildResult[Executable]: ...


class _Mended(NamedTuple):
    last: Executable | Broken
    logs: str
    """Everything that the build attempts printed."""
    notes: list[str]


def find_makefile(files: Files, mains: Sequence[str] = ()) -> str | None:
    """Find the outermost makefile, preferring one with a source in or under its folder."""

    def rank(name: str) -> tuple[bool, int, str]:
        folder = PurePosixPath(name).parent
        apart = not any(folder in PurePosixPath(source).parents for source in mains)
        return apart, len(folder.parts), name

    names = [name for name in files if posixpath.basename(name).lower() in MAKEFILE_NAMES]
    return min(names, key=rank, default=None)


def make_command(makefile: str) -> list[str]:
    folder, name = posixpath.split(makefile)
    return ["make", "--no-print-directory", "-C", f"./{folder}", "-f", name]


def compile_with_repairs(
    bench: Bench, files: Files, argv: Sequence[str], builder: Builder
) -> BuildResult[Executable]:
    last, logs, notes = _mended(bench, files, [argv], builder)
    if isinstance(last, Broken):
        return BuildResult(_cause([last], logs), notes=notes)
    return BuildResult(last, last.piece.repairs, notes)


def make_or_compile(
    bench: Bench,
    files: Files,
    makes: Sequence[Sequence[str]],
    standard: list[str] | Failure,
    builder: Builder,
) -> BuildResult[Executable]:
    """`makes` are the ways to call the student's makefile, and are empty if there is none."""
    own, logs, notes = _mended(bench, files, makes, builder) if makes else (None, "", [])

    def failed(failure: Failure) -> BuildResult[Executable]:
        return BuildResult(failure, notes=notes)

    if isinstance(own, Executable):
        return BuildResult(own, own.piece.repairs, notes)
    if own and not own.mendable:
        return failed(own.failure)
    if isinstance(standard, Failure):
        absent = own is None or standard.flagged or NOTHING_TO_BUILD.search(own.log)
        return failed(_cause([own], logs) if own and not absent else standard)
    # The source may need the macros that its makefile was passing when it failed.
    macros = next(filter(None, map(MACRO.findall, own.log.splitlines()[::-1])), []) if own else []
    argv = list(dict.fromkeys([standard[0], *macros])) + standard[1:]
    built, more_logs, _ = _mended(bench, files, [argv], builder)
    if isinstance(built, Broken):
        return failed(_cause([own, built] if own else [built], logs + more_logs))
    if own:
        name, cause = "standard-command", own.failure.output or own.failure.message
    else:
        project = sources.with_suffix(files, *sources.PROJECT_SUFFIXES)
        name, cause = "visual-studio" if project else "no-makefile", ""
    if not (settings := bench.building.repairs.get(name)) or not settings.enabled:
        return failed(_cause([own], logs) if own else sources.missing_file("makefile", files))
    change = f"Built instead with: {shlex.join(argv)}"
    instead = Repair(id=name, about=settings.about, cause=excerpt(cause), change=change)
    return BuildResult(built, (instead, *built.piece.repairs), notes)


def _mended(
    bench: Bench, files: Files, commands: Sequence[Sequence[str]], builder: Builder
) -> _Mended:
    piece, logs, notes = Workpiece(files), "", list[str]()
    while True:
        failures = []
        for argv in commands:
            outcome = builder.run(bench, piece, argv)
            notes += notes_on(outcome, bench.building)
            result = builder.read(outcome, piece, argv)
            if isinstance(result, Executable) or not result.mendable:
                return _Mended(result, logs, notes)
            failures.append(result)
        log = "\n".join(each.log for each in failures)
        logs += f"{log}\n"
        better = repaired(piece, log, bench.building.repairs, by_make=commands[0][0] == "make")
        if better is None or len(better.repairs) > MOST_REPAIRS:
            return _Mended(
                min(failures, key=lambda each: "No rule to make" in each.log), logs, notes
            )
        piece = better


def _cause(last: Sequence[Broken], logs: str) -> Failure:
    """Choose the failure to report after the repairs. An error in the source is preferred."""
    for each in reversed(last):
        if flag := removed_feature(each, logs):
            return flag
    chosen = next((each for each in last if SOURCE_ERROR.search(each.log)), last[0])
    if SOURCE_ERROR.search(chosen.log) and "No such file" not in chosen.log:
        return chosen.failure
    for path in OUTSIDE.findall(logs) if chosen.mendable else []:
        missing = (f"{posixpath.basename(path)}: No such file", path)
        if any(words in each.log for words in missing for each in last):
            message = f"It needs {excerpt(path)}, which lies outside the hand-in and is not there."
            return chosen.failure.model_copy(update={"reason": "outside_file", "message": message})
    return chosen.failure
