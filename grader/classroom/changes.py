"""The marks' log as a list of changes, each of which can be undone."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from grader.classroom import deductions
from grader.classroom.gradebook import Gradebook
from grader.model.marks import Mark
from grader.util.errors import UsageError

# These kinds of mark decide nothing, so there is nothing to undo.
RECORDS_ONLY = ("regrade", "marker")


class Change(NamedTuple):
    """The marks that one command or one click has made."""

    number: int
    """The position of its first mark in the log."""
    marks: Sequence[Mark]

    @property
    def can_be_undone(self) -> bool:
        return self.marks[0].kind not in RECORDS_ONLY


def latest_changes(log: Sequence[Mark]) -> Iterator[Change]:
    """Yield the changes, the newest first."""
    positions = range(len(log) - 1, -1, -1)
    for number, own in groupby(positions, lambda at: _number_of(log, at)):
        yield Change(number, [log[at] for at in reversed(list(own))])


def undoing(book: Gradebook, number: int, author: str) -> list[Mark]:
    """Return the marks that undo a change.

    Refuse if the same thing has been changed again since.
    """
    log = book.log.marks
    change = next((each for each in latest_changes(log) if each.number == number), None)
    if not (change and change.can_be_undone):
        raise UsageError("There is no such change to undo.")
    # The marks of students who have a deduction are updated along with it.
    marks = change.marks[:1] if change.marks[0].kind == "deduction" else change.marks
    slots, end = {mark.slot for mark in marks}, number + len(change.marks)
    earlier, later = ([m for m in part if m.slot in slots] for part in (log[:number], log[end:]))
    require_unchanged(marks, _not_undone(later))
    known, restored = deductions.deductions_in(log), []
    for mark in marks:
        old = next((each for each in reversed(earlier) if _replaces(mark, each)), None)
        old = old or mark.model_copy(update={"withdrawn": True})
        new = old.again(author).model_copy(update={"undoes": number})
        is_worked_out = new.kind == "documentation" and new.items
        restored.append(deductions.worked_out(new, known) if is_worked_out else new)
    if restored[0].kind == "deduction" and not marks[0].withdrawn:
        return deductions.with_dependants(book, restored[0])
    if restored[0].kind == "deduction":
        return restored + _given_back(book, change, restored[0], author)
    return restored


def require_unchanged(marks: Sequence[Mark], since: Sequence[Mark]) -> None:
    """Refuse marks that would overwrite a change that their author has not seen."""
    slots = {mark.slot for mark in marks}
    for other in (each for each in reversed(since) if each.slot in slots):
        if any(_replaces(mark, other) for mark in marks):
            what = other.target if other.kind in ("documentation", "override") else other.kind
            raise UsageError(
                f"{other.maker} has changed this ({what}) in the meantime. Nothing was changed. "
                "Look at their change, and then repeat yours if it still applies."
            )


def _not_undone(marks: Sequence[Mark]) -> list[Mark]:
    """Return the marks without the changes that were undone, and without the undoing marks."""
    present, cancelled = {mark.change for mark in marks}, set[int | None]()
    for mark in reversed(marks):
        if mark.undoes is not None and mark.undoes in present and mark.change not in cancelled:
            cancelled |= {mark.change, mark.undoes}
    return [mark for mark in marks if mark.change not in cancelled]


def _given_back(book: Gradebook, removal: Change, deduction: Mark, author: str) -> list[Mark]:
    """Apply a restored deduction again to the students who had it when it was removed."""
    students = filter(None, (book.students.by_id.get(m.student) for m in removal.marks[1:]))
    return [deductions.applied(book, book.marker(s, author, ""), deduction, True) for s in students]


def _replaces(mark: Mark, other: Mark) -> bool:
    is_of_the_same = mark.student == other.student or not set(mark.keys).isdisjoint(other.keys)
    return mark.slot == other.slot and is_of_the_same


def _number_of(log: Sequence[Mark], at: int) -> int:
    number = log[at].change
    return at if number is None else number
