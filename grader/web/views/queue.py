"""All that needs a person, and the forms that settle it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.actions.runs.live import LiveRun
from grader.actions.runs.mark import mark_students
from grader.actions.runs.regrade import regrade_run
from grader.actions.runs.resolve import record_decisions
from grader.classroom import resolving
from grader.classroom.rows import StudentRow
from grader.classroom.student import Student
from grader.model.results import Flag, Record
from grader.util.errors import UsageError
from grader.util.text import counted
from grader.web import visit

ENTRIES_ON_A_PAGE, MOST_OFFERED = 20, 300
SECTIONS = {
    "owner": "Whose is it?",
    "flag": "Flags",
    "late": "Lateness",
    "build": "Failed builds",
    "fix": "Suggested fixes",
    "grade": "To grade again",
    "missing": "Missing",
    "recheck": "A second look",
}
views = Blueprint("queue", __name__)


class Entry(NamedTuple):
    title: str
    id: str
    detail: str = ""


class Case(NamedTuple):
    entry: Entry
    student: Student
    record: Record | None
    flag: Flag | None
    rivals: Sequence[str]


def section_of(kind: str, title: str) -> str:
    """Return the queue's section for a need, or `mark` if it belongs on the marking screen."""
    if kind == "roster":
        return (
            "owner" if title in ("not on the roster", "matched by name, not by id") else "missing"
        )
    if kind == "flag":
        return "late" if title.rpartition(" ")[2] == "late" else "flag"
    if title.startswith("documentation"):
        return "mark"
    return {"fix": "fix", "repair": "recheck", "recheck": "recheck"}.get(kind, "grade")


@views.get("/queue")
def queue() -> str:
    with visit.reading() as live:
        found: dict[str, list[Entry]] = defaultdict(list)
        for row in live.rows.values():
            for section, entry in _entries(live, row):
                found[section].append(entry)
        first = next((name for name in SECTIONS if found[name]), "")
        section = request.args.get("section", first)
        paged = visit.Paged(sorted(found.get(section, [])), ENTRIES_ON_A_PAGE)
        missing = [id for id, row in live.rows.items() if row.status == "missing"]
        return render_template(
            "queue.html",
            sections={name: (title, len(found[name])) for name, title in SECTIONS.items()},
            section=section if section in SECTIONS else "",
            paged=paged,
            cases=[_case(live, entry) for entry in paged.items],
            missing=missing[:MOST_OFFERED],
        )


@views.post("/decide")
def decide() -> ResponseReturnValue:
    how = visit.field("how")
    students = [] if how == "on-time" else visit.one_of_each_group(visit.chosen())
    decisions = [_decision(how, each.id) for each in students] or [resolving.OnTime()]
    before = visit.results_of(students) if how not in ("accept", "reject") else {}
    outcome, marks = record_decisions(
        visit.visit(), decisions, visit.author(), visit.field("reason")
    )
    return visit.done_or_regrading(f"Recorded {counted(len(marks), 'decision')}.", outcome, before)


@views.post("/note")
def note() -> ResponseReturnValue:
    """Record the marks that `grader mark` takes, for one student or for many."""
    field, ids = visit.field, [each.id for each in visit.chosen()]
    marked = mark_students(
        visit.visit(),
        ids,
        visit.author(),
        field("reason"),
        points=[(field("item"), field("points"))] if field("item") else (),
        overrides=[(field("override"), field("points"))] if field("override") else (),
        comments=[field("comment")],
        extension=field("extension"),
        submitted=field("submitted"),
        upload=field("upload"),
        excused=bool(field("excused")),
    )
    if not marked.marks:
        raise UsageError("Fill in a field first.")
    return visit.done(f"Recorded {counted(len(marked.marks), 'mark')}.")


@views.post("/regrade")
def regrade() -> ResponseReturnValue:
    students, author = visit.chosen(), visit.author()
    ids, is_timed = [each.id for each in students], bool(visit.field("timed"))
    number = visit.desk().regrades.start(
        visit.results_of(students),
        lambda run, execution, observer: regrade_run(
            run, replace(execution, timed=is_timed), observer, author, only=ids
        ),
    )
    return visit.done(to=url_for("editing.regrade", number=number))


def _entries(live: LiveRun, row: StudentRow) -> Iterator[tuple[str, Entry]]:
    id = row.student
    for need in row.needs:
        title = f"repaired: {need.title}" if need.kind == "repair" else need.title
        yield section_of(need.kind, need.title), Entry(title, id, need.detail)
    if row.days_late:
        yield "late", Entry("handed in late", id, counted(row.days_late, "day"))
    if any(bug.is_of_a_step for bug in live.bugs[id]):
        yield "build", Entry("it could not be built or read", id)


def _case(live: LiveRun, entry: Entry) -> Case:
    record = live.record(student := live.book.students.by_id[entry.id])
    flags = record.undecided if record else []
    flag = next((each for each in flags if each.id == entry.title.partition(": ")[0]), None)
    rivals: Sequence[str] = ()
    if record and flag:
        rivals = next((check.rivals for check in record.checks if check.id == flag.id), ())
        rivals = student.uploads[-1].rivals if flag.reason == "duplicate" else rivals
    return Case(entry, student, record, flag, rivals)


def _decision(how: str, id: str) -> resolving.Decision:
    field, deduct = visit.field, visit.points_in("deduct")
    match how:
        case "accept" | "reject":
            is_accepted = how == "accept"
            return resolving.OnFlag(
                id, field("flag"), is_accepted, 0 if is_accepted else deduct or 0
            )
        case "fix":
            return resolving.AcceptFix(id, deduct)
        case "keep":
            return resolving.Keep(id, field("file"))
        case "owners":
            if not (names := [each.strip() for each in field("owners").split(";") if each.strip()]):
                raise UsageError("Say whose it is, by id or by name.")
            return resolving.Owners(id, names, instead=bool(field("instead")))
        case "leave-out":
            return resolving.WithoutUpload(id, field("upload"))
    raise UsageError("Choose a decision with one of the buttons.")
