"""Reusable deductions from the documentation mark.

A deduction is a mark of its own that belongs to no student. A student's mark for a rubric item
names the deductions that it was worked out from, and is given again when one of them changes.
"""

import secrets
from collections.abc import Iterable, Mapping, Sequence

from grader.classroom.gradebook import Gradebook
from grader.classroom.marking import Marker
from grader.classroom.student import Student
from grader.model.course import AssignmentSettings
from grader.model.marks import Mark
from grader.model.scoring.points import rubric_shares
from grader.util.errors import UsageError
from grader.util.text import number

WHOLE = "documentation"
Deductions = Mapping[str, Mark]
"""The deductions by id, in the order in which they were first made."""


def rubric_items(settings: AssignmentSettings) -> dict[str, float]:
    return rubric_shares(settings) or {WHOLE: settings.sections.documentation}


def deductions_in(marks: Iterable[Mark]) -> Deductions:
    latest = {mark.target: mark for mark in marks if mark.kind == "deduction"}
    return {id: mark for id, mark in latest.items() if not mark.withdrawn}


def defined(marker: Marker, item: str, points: str, text: str, id: str = "") -> Mark:
    """Return the mark that defines a new deduction or, given an id, changes an existing one."""
    if not text.strip():
        raise UsageError("Say what the deduction is for. The student will read it.")
    item, amount = marker.points(item, points, most := rubric_items(marker.settings), "rubric item")
    return marker.comment(text).model_copy(
        update={
            "student": "",
            "kind": "deduction",
            "target": id or secrets.token_hex(4),
            "items": [item],
            "points": amount,
            "out_of": most[item],
        }
    )


def with_dependants(book: Gradebook, deduction: Mark) -> list[Mark]:
    """A changed or withdrawn deduction, and the new marks of all who have it."""
    known, marks = deductions_in([*book.log.marks, deduction]), [deduction]
    for student in book.students.leads():
        for old in student.standing.of_kind("documentation").values():
            if deduction.target in old.items:
                keys = Marker(book.settings, student, "").mark("documentation").keys
                again = old.again(deduction.maker).model_copy(update={"keys": keys})
                marks.append(worked_out(again, known))
    return marks


def applied(book: Gradebook, marker: Marker, deduction: Mark, is_on: bool) -> Mark:
    """Switch a deduction on or off in the student's current mark, so that two TAs'
    deductions add up.
    """
    item, marks = deduction.items[0], marker.student.standing.of_kind("documentation")
    for own in filter(None, (marks.get(item), marks.get(WHOLE))):
        if not own.items and (own.points or 0) < (own.out_of or 0) and _counts(own, marks):
            raise UsageError(
                f"{own.author} has given {own.target} {number(own.points or 0)} points directly. "
                "Undo that mark first, or give other points."
            )
    ids = [id for id in (marks[item].items if item in marks else ()) if id != deduction.target]
    full = marker.documentation(item, str(rubric_items(book.settings).get(item, 0)))
    mark = full.model_copy(update={"items": ids + [deduction.target] * is_on})
    return worked_out(mark, deductions_in([*book.log.marks, deduction]))


def completed(marker: Marker) -> list[Mark]:
    """Give full marks for each unmarked item, and confirm the other marks for the last upload."""
    student, items = marker.student, rubric_items(marker.settings)
    marks = student.standing.of_kind("documentation")
    last = student.uploads[-1].id if student.uploads else None
    again = {"keys": marker.mark("documentation").keys, "subject": last}
    stale = (each for each in marks.values() if each.subject != last)
    confirmed = [each.again(marker.author).model_copy(update=again) for each in stale]
    unmarked = [] if WHOLE in marks else [item for item in items if item not in marks]
    return confirmed + [marker.documentation(item, str(items[item])) for item in unmarked]


def worked_out(mark: Mark, known: Deductions) -> Mark:
    most, taken = mark.out_of or 0, [known[id] for id in mark.items if id in known]
    reasons = (f"{each.text} (-{number(each.share_of(most))})" for each in taken)
    return mark.model_copy(
        update={
            "items": [each.target for each in taken],
            "points": max(0, most - sum(each.share_of(most) for each in taken)),
            "reason": "; ".join(reasons),
        }
    )


def is_marked(student: Student, items: Sequence[str]) -> bool:
    marked = {mark.target for mark in student.marks if mark.kind == "documentation"}
    is_whole = WHOLE in marked or marked.issuperset(items)
    return is_whole and not student.was_marked_before_last_upload


def _counts(mark: Mark, marks: Mapping[str, Mark]) -> bool:
    """Return whether a mark still counts. Later marks for items replace a mark for the whole."""
    return mark.target != WHOLE or [*marks][-1] == WHOLE
