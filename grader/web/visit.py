"""One request: who makes it, whom it is about, and what follows a change."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from math import ceil
from typing import Generic, TypeVar, cast

from flask import abort, current_app, flash, jsonify, redirect, request, session, url_for
from flask.typing import ResponseReturnValue

from grader.actions.runs.editing import Visit
from grader.actions.runs.live import LiveRun
from grader.actions.runs.resolve import grade_changed
from grader.actions.runs.updating import Outcome
from grader.classroom.sheets.values import read_number
from grader.classroom.student import Student
from grader.model.results import Record
from grader.reports.blinding import without_names_of
from grader.util.errors import UsageError
from grader.web.desk import Desk

# Of a regrade of more students, only the totals are compared.
MOST_COMPARED = 30
ItemT = TypeVar("ItemT")


def desk() -> Desk:
    return cast(Desk, current_app.extensions["desk"])


@contextmanager
def reading() -> Iterator[LiveRun]:
    with desk().live.reading() as live:
        yield live


def author() -> str:
    return str(session.get("author") or desk().author)


def visitor() -> str:
    return str(session.setdefault("visitor", Desk.new_visitor()))


def hides_names() -> bool:
    return bool(session.get("hides_names"))


def visit() -> Visit:
    return Visit(desk().live, request.form.get("seen", type=int))


def field(name: str) -> str:
    return request.form.get(name, "").strip()


def points_in(name: str) -> float | None:
    try:
        return read_number(field(name)) if field(name) else None
    except ValueError as error:
        raise UsageError(f"Points: {error}.") from None


def student_of(handle: str) -> Student:
    return desk().student(handle) or abort(
        404, "This run has no such student. They may have been removed from it."
    )


def chosen() -> list[Student]:
    """Return the students whom the form names, with one member standing for each group."""
    with reading():
        students = list(map(student_of, request.form.getlist("student")))
    if not students:
        raise UsageError("Tick at least one student.")
    return students


def one_of_each_group(students: Iterable[Student]) -> list[Student]:
    return list({each.group[0]: each for each in students}.values())


def shown_name(id: str) -> str:
    student = desk().live.book.students.by_id.get(id)
    if hides_names():
        return f"Student {desk().handle(id)}"
    return student.person.name or id if student else id


def blinding(student: Student) -> Callable[[str], str]:
    """Return a function that takes the group's names out of a text while names are hidden."""
    people = (desk().live.book.students.by_id[id].person for id in student.group)
    return without_names_of(people) if hides_names() else str


def results_of(students: Iterable[Student]) -> dict[str, Record | None]:
    """Return the students' results, to compare with those after a change that may regrade them."""
    with reading() as live:
        return {
            s.id: live.record(s) if at < MOST_COMPARED else None for at, s in enumerate(students)
        }


def done(message: str = "", to: str = "") -> ResponseReturnValue:
    """Answer a form. The page's script asks where to go, and stays if it is already there."""
    if message:
        flash(message)
    back = request.referrer or ""
    to = to or (back if back.startswith(request.url_root) else url_for("overview.whole_class"))
    return jsonify(go=to) if is_from_script() else redirect(to, 303)


def done_or_regrading(
    message: str, outcome: Outcome, before: Mapping[str, Record | None]
) -> ResponseReturnValue:
    """A change to a hand-in is graded at once."""
    ungraded = (id for id, row in outcome.after.items() if row.status == "ungraded")
    was_waiting = {id for id, row in outcome.before.items() if row.status == "ungraded"}
    if not (due := [id for id in ungraded if id in before or id not in was_waiting]):
        return done(message)
    number = desk().regrades.start(
        {id: before.get(id) for id in due},
        lambda run, execution, observer: grade_changed(run, outcome, due, execution, observer),
    )
    return done(message, url_for("editing.regrade", number=number))


def is_from_script() -> bool:
    return request.accept_mimetypes.best == "application/json"


class Paged(Generic[ItemT]):
    def __init__(self, items: Sequence[ItemT], each: int) -> None:
        self.count, self.pages = len(items), max(1, ceil(len(items) / each))
        self.page = min(self.pages, max(1, request.args.get("page", 1, type=int)))
        self.items = items[(self.page - 1) * each :][:each]
