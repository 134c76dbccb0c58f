"""What the commands write for a CI service."""

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TextIO

import typer

from grader.util.errors import MachineError
from grader.util.text import defused

if TYPE_CHECKING:
    from grader.model.results import Record
    from grader.reports.junit import Verdict

Junit = Annotated[
    Path | None,
    typer.Option(
        help="Also write the results to this .xml file, in the JUnit format that CI services show."
    ),
]


class _DefusedStream:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        return self._stream.write(defused(text))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def write_junit(path: Path | None, suites: Mapping[str, Iterable["Verdict"]]) -> None:
    from grader.reports.junit import junit
    from grader.store.files import write_atomically

    if path:
        write_atomically(path, junit(suites))


def on_github() -> bool:
    return os.environ.get("GITHUB_ACTIONS") == "true"


def guard_the_log() -> None:
    """GitHub obeys commands that it finds in a log, and students' programs print into this one."""
    if on_github():
        sys.stdout, sys.stderr = _DefusedStream(sys.stdout), _DefusedStream(sys.stderr)


def report_to_github(record: "Record", hand_in: Path) -> None:
    from grader.reports.github import annotations, step_summary

    workspace = Path(os.environ.get("GITHUB_WORKSPACE", ".")).resolve()
    for command in annotations(record, hand_in, workspace):
        print(command, file=sys.__stderr__, flush=True)
    if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(summary, "a", encoding="utf-8") as file:
                file.write(step_summary(record))
        except OSError as error:
            raise MachineError(f"Cannot write {summary}: {error.strerror}") from error
