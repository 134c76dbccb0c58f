"""Marking with reusable deductions, commenting on lines, and undoing a change."""

from grader.actions.runs.editing import Run, editing
from grader.actions.runs.updating import Outcome
from grader.classroom import deductions
from grader.classroom.changes import undoing
from grader.classroom.gradebook import Gradebook
from grader.model.marks import Mark
from grader.util.errors import UsageError


def add_deduction(
    run: Run, student: str, author: str, item: str, points: str, text: str
) -> Outcome:
    """Create a deduction, apply it to this student, and offer it for all others."""
    with editing(run) as (book, commit):
        marker = book.marker(book.students.find(student), author, "")
        deduction = deductions.defined(marker, item, points, text)
        return commit(_typed([deduction, deductions.applied(book, marker, deduction, True)]))


def change_deduction(run: Run, id: str, author: str, points: str, text: str) -> Outcome:
    with editing(run) as (book, commit):
        marker = book.marker(next(iter(book.students.by_id.values())), author, "")
        changed = deductions.defined(marker, _deduction(book, id).items[0], points, text, id)
        return commit(deductions.with_dependants(book, changed))


def remove_deduction(run: Run, id: str, author: str) -> Outcome:
    with editing(run) as (book, commit):
        gone = _deduction(book, id).again(author).model_copy(update={"withdrawn": True})
        return commit(deductions.with_dependants(book, gone))


def deduct(run: Run, student: str, author: str, id: str, is_on: bool) -> Outcome:
    with editing(run) as (book, commit):
        marker = book.marker(book.students.find(student), author, "")
        return commit(_typed([deductions.applied(book, marker, _deduction(book, id), is_on)]))


def finish_marking(run: Run, student: str, author: str) -> Outcome:
    """Each rubric item without a mark gets its full points."""
    with editing(run) as (book, commit):
        marker = book.marker(book.students.find(student), author, "")
        return commit(_typed(deductions.completed(marker)))


def comment_on_line(
    run: Run, student: str, author: str, file: str, line: int, text: str
) -> Outcome:
    """Add a comment on one line of code, for all members of the student's group."""
    with editing(run) as (book, commit):
        found = book.students.find(student)
        lines = book.assembler.files(found)[0].get(file, b"").decode(errors="replace").split("\n")
        if not (text.strip() and 1 <= line <= len(lines) and any(lines)):
            raise UsageError(
                "Write the comment, and choose the line of the hand-in that it is about."
            )
        place = {"target": file, "line": line, "items": [lines[line - 1].strip()]}
        markers = (book.marker(book.students.by_id[id], author, "") for id in found.group)
        return commit(_typed([each.comment(text).model_copy(update=place) for each in markers]))


def undo(run: Run, change: int, author: str) -> Outcome:
    with editing(run) as (book, commit):
        return commit(_typed(undoing(book, change, author)))


def _deduction(book: Gradebook, id: str) -> Mark:
    if not (found := deductions.deductions_in(book.log.marks).get(id)):
        raise UsageError("That deduction has been removed in the meantime.")
    return found


def _typed(marks: list[Mark]) -> list[Mark]:
    return [each.as_typed() for each in marks]
