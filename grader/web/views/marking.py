"""The marking screen: the source, the report and the rubric side by side."""

from collections import Counter
from itertools import islice

from flask import Blueprint, abort, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from grader.actions.runs import rubric
from grader.actions.runs.editing import Visit
from grader.classroom.changes import latest_changes
from grader.classroom.deductions import deductions_in, is_marked, rubric_items
from grader.classroom.student import Student
from grader.intake.names import is_code
from grader.model.scoring.points import most_points
from grader.reports.causes import causes
from grader.reports.decisions import decisions
from grader.reports.html.shown_files import shown_files
from grader.web import visit
from grader.web.colouring import coloured
from grader.web.views.documents import documents_in
from grader.web.views.queue import section_of

KEYS, MOST_CHANGES_SEARCHED = "1234567890", 200
views = Blueprint("marking", __name__)


@views.get("/mark")
def begin() -> ResponseReturnValue:
    with visit.reading():
        after = request.args.get("after")
        return redirect(_next_unmarked(visit.student_of(after) if after else None))


@views.get("/mark/<handle>")
def screen(handle: str) -> str:
    with visit.reading() as live:
        book, desk, student = live.book, visit.desk(), visit.student_of(handle)
        record, files = live.record(student), book.assembler.files(student)[0]
        desk.note_presence(visit.visitor(), visit.author(), student.group[0])
        hide, items, known = (
            visit.blinding(student),
            rubric_items(book.settings),
            deductions_in(book.log.marks),
        )
        sources = shown_files(
            {n: c for n, c in files.items() if is_code(n)}, record, student.marks
        ).sources
        order = [each for each, _ in _in_order()]
        at = next((at for at, each in enumerate(order) if each.group is student.group), 0)
        return render_template(
            "mark.html",
            student=student,
            row=live.rows[student.id],
            record=record,
            hide=hide,
            sources=[(each, coloured(each.name, hide("\n".join(each.lines)))) for each in sources],
            numbers={name: at for at, name in enumerate(sorted(files))},
            section_of=section_of,
            documents=documents_in(files),
            unshown=[n for n in files if is_code(n) and n not in {each.name for each in sources}],
            causes=causes(record) if record else [],
            decided=list(decisions(record)) if record else [],
            items=items,
            about={name: each.about for name, each in book.settings.rubric.items()},
            marks=student.standing.of_kind("documentation"),
            is_marked=is_marked(student, list(items)),
            deductions=list(known.values()),
            keys=dict(zip(known, KEYS, strict=False)),
            overridable=most_points(book.settings, record.inapplicable if record else ()),
            others=desk.others_present(visit.visitor()).get(student.group[0]),
            previous=order[at - 1].id if order else student.id,
            following=order[(at + 1) % len(order)].id if order else student.id,
            last_change=_last_own_change(student),
        )


@views.post("/mark/<handle>/deduct")
def deduct(handle: str) -> ResponseReturnValue:
    id, is_on = visit.field("on") or visit.field("off"), bool(visit.field("on"))
    rubric.deduct(Visit(visit.desk().live), _id_of(handle), visit.author(), id, is_on)
    return visit.done()


@views.post("/mark/<handle>/done")
def finish(handle: str) -> ResponseReturnValue:
    rubric.finish_marking(Visit(visit.desk().live), _id_of(handle), visit.author())
    with visit.reading():
        student = visit.student_of(handle)
        return visit.done(f"{visit.shown_name(student.id)} is marked.", _next_unmarked(student))


@views.post("/mark/<handle>/deduction")
def add_deduction(handle: str) -> ResponseReturnValue:
    item, points, text = map(visit.field, ("item", "points", "text"))
    rubric.add_deduction(
        Visit(visit.desk().live), _id_of(handle), visit.author(), item, points, text
    )
    return visit.done()


@views.post("/mark/<handle>/comment")
def comment(handle: str) -> ResponseReturnValue:
    with visit.reading() as live:
        student = visit.student_of(handle)
        names = sorted(live.book.assembler.files(student)[0])
    file, line = (request.form.get(name, -1, type=int) for name in ("file", "line"))
    name = names[file] if 0 <= file < len(names) else abort(404, "There is no such file.")
    run = Visit(visit.desk().live)
    rubric.comment_on_line(run, student.id, visit.author(), name, line, visit.field("text"))
    return visit.done()


@views.get("/rubric")
def deductions() -> str:
    with visit.reading() as live:
        book, known = live.book, deductions_in(live.book.log.marks)
        marks = (m for s, _ in visit.desk().to_mark() for m in s.marks if m.kind == "documentation")
        return render_template(
            "rubric.html",
            items=rubric_items(book.settings),
            deductions=list(known.values()),
            keys=dict(zip(known, KEYS, strict=False)),
            uses=Counter(id for mark in marks for id in mark.items),
        )


@views.post("/rubric/<id>")
def change_deduction(id: str) -> ResponseReturnValue:
    if visit.field("remove"):
        rubric.remove_deduction(visit.visit(), id, visit.author())
        return visit.done("The deduction is gone, and its points are given back.")
    points, text = visit.field("points"), visit.field("text")
    rubric.change_deduction(visit.visit(), id, visit.author(), points, text)
    return visit.done("The deduction has changed for everyone who has it.")


def _id_of(handle: str) -> str:
    with visit.reading():
        return visit.student_of(handle).id


def _in_order() -> list[tuple[Student, bool]]:
    """Return the hand-ins in marking order. The order of the ids would give hidden names away."""
    desk = visit.desk()
    due = desk.to_mark()
    return sorted(due, key=lambda each: desk.handle(each[0].id)) if visit.hides_names() else due


def _next_unmarked(after: Student | None) -> str:
    """Choose the next hand-in, from this TA's share first, and skip those that another
    TA has open.
    """
    desk, order, author = visit.desk(), _in_order(), visit.author()
    at = next((at for at, (s, _) in enumerate(order, 1) if after and s.group is after.group), 0)
    due = [each for each, is_done in order[at:] + order[:at] if not is_done]
    taken, rows = desk.others_present(visit.visitor()), desk.live.rows
    free = [each for each in due if each.group[0] not in taken]
    if not free:
        flash("Others are marking the last hand-ins." if due else "Every hand-in is marked.")
        return url_for("overview.whole_class")
    best = min(free, key=lambda s: (rows[s.id].marker != author, bool(rows[s.id].marker)))
    desk.note_presence(visit.visitor(), author, best.group[0])
    return url_for(".screen", handle=desk.handle(best.id))


def _last_own_change(student: Student) -> int | None:
    undone = set[int | None]()
    for change in islice(latest_changes(visit.desk().live.book.log.marks), MOST_CHANGES_SEARCHED):
        first = change.marks[0]
        undone.add(first.undoes)
        is_theirs = any(mark.student in student.group for mark in change.marks)
        is_open = first.undoes is None and change.number not in undone and change.can_be_undone
        if is_open and is_theirs and first.maker == visit.author():
            # A deduction that was changed for all is undone in the history, where that shows.
            return (
                change.number
                if len({m.student for m in change.marks} - {""}) <= len(student.group)
                else None
            )
    return None
