"""Recording a TA's marks, typed or from sheets, and sharing the marking out."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from grader.actions.runs.editing import Run, editing
from grader.actions.runs.updating import Outcome, update_run
from grader.classroom.gradebook import open_gradebook
from grader.classroom.marks_sheet import read_marks
from grader.classroom.splitting import split
from grader.classroom.stale_marks import displaced_by
from grader.model.marks import Mark
from grader.util.text import one_line


@dataclass(frozen=True)
class Marked:
    outcome: Outcome
    marks: list[Mark]
    outdated: Sequence[Mark] = ()
    """The sheet's marks that were left out, because later marks have replaced them."""
    displaced: Sequence[Mark] = ()
    """The earlier marks that the sheet's marks have replaced."""


def mark_students(
    run: Run,
    students: Sequence[str],
    author: str,
    reason: str = "",
    *,
    points: Sequence[tuple[str, str]] = (),
    overrides: Sequence[tuple[str, str]] = (),
    comments: Sequence[str] = (),
    extension: str | None = None,
    submitted: str | None = None,
    upload: str | None = None,
    excused: bool = False,
    withdraw: Sequence[str] = (),
) -> Marked:
    """Numbers and times are text, as a person types them. One mistake refuses all the marks."""
    with editing(run) as (book, commit):
        marks = list[Mark]()
        for student in (book.students.find(each, even_gone=bool(withdraw)) for each in students):
            marker = book.marker(student, author, reason)
            own = [
                *(each for name in withdraw for each in marker.withdrawals(name)),
                *(marker.documentation(*each) for each in points),
                *(marker.override(*each) for each in overrides),
                *map(marker.comment, filter(None, comments)),
                *([marker.extension(extension)] if extension else []),
                *([marker.submitted(submitted, upload)] if submitted else []),
                *([marker.excused()] if excused else []),
            ]
            marker.require_apart(own)
            marks += [each.as_typed() for each in own]
        return Marked(commit(marks), marks)


def mark_from_sheets(run: Path, sheets: Sequence[Path], author: str, reason: str = "") -> Marked:
    with open_gradebook(run) as (book, before):
        marks, outdated = read_marks(book, before, sheets, author, reason)
        students = book.students.by_id
        displaced = [old for new in marks for old in displaced_by(new, students[new.student])]
        book.add_marks(marks)
        return Marked(update_run(book, before), marks, outdated, displaced)


def split_marking(
    run: Path, markers: Sequence[str], author: str
) -> tuple[Outcome, dict[Path, int]]:
    """Share out the marking. Return the outcome, and each new sheet with its number of hand-ins."""
    with open_gradebook(run) as (book, before):
        sheets = split(book, before, list(dict.fromkeys(map(one_line, markers))), author)
        return update_run(book, before), sheets
