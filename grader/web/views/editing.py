"""Editing a hand-in, and what its regrade has changed."""

import tempfile
from pathlib import Path

from flask import Blueprint, abort, render_template, request
from flask.typing import ResponseReturnValue

from grader.actions.runs.resolve import record_decisions
from grader.classroom.resolving import MOST_PATCH_BYTES, Patch
from grader.intake.names import is_code
from grader.intake.patches import diff_to
from grader.model.results import Record
from grader.util.errors import UsageError
from grader.web import visit

views = Blueprint("editing", __name__)


@views.get("/edit/<handle>")
def editor(handle: str) -> str:
    with visit.reading() as live:
        student = visit.student_of(handle)
        files, record = live.book.assembler.files(student)[0], live.record(student)
        return render_template(
            "edit.html",
            student=student,
            hide=visit.blinding(student),
            failed=record.failed[:3] if record else [],
            texts={
                at: (name, files[name].decode(errors="replace"))
                for at, name in enumerate(sorted(files))
                if is_code(name) and len(files[name]) < MOST_PATCH_BYTES
            },
        )


@views.post("/edit/<handle>")
def patch(handle: str) -> ResponseReturnValue:
    with visit.reading() as live:
        student = visit.student_of(handle)
        files = live.book.assembler.files(student)[0]
        if student.version != visit.field("version"):
            raise UsageError("The hand-in has changed since this page was opened. Open it again.")
    changed = {}
    for at, name in enumerate(sorted(files)):
        text = request.form.get(f"file-{at}")
        old = files[name].decode(errors="replace")
        if text is not None and (text := text.replace("\r\n", "\n")) != old:
            changed[name] = text.encode()
    if not changed:
        raise UsageError("No file has been changed.")
    before = visit.results_of([student])
    with tempfile.TemporaryDirectory() as folder:
        (diff := Path(folder, "edit.diff")).write_text(diff_to(files, changed))
        decision = Patch(student.id, [diff], visit.points_in("deduct") or 0)
        outcome, _ = record_decisions(
            visit.visit(), [decision], visit.author(), visit.field("reason")
        )
    return visit.done_or_regrading("The edit is recorded.", outcome, before)


@views.get("/regrade/<int:number>")
def regrade(number: int) -> str:
    if number >= len(regrades := visit.desk().regrades.all):
        abort(404, "The desk no longer has this regrade's page. Its result is on the class page.")
    job = regrades[number]
    has_ended = job.has_ended  # before the results are read, or the last of them could be missed
    with visit.reading() as live:
        students = live.book.students.by_id
        shown = [id for id in job.before if id in students][: visit.MOST_COMPARED]
        after = {id: live.record(students[id]) if has_ended else None for id in shown}
        return render_template(
            "regrade.html",
            job=job,
            has_ended=has_ended,
            after=after,
            changes={id: _changed_checks(job.before[id], after[id]) for id in shown},
        )


def _changed_checks(before: Record | None, after: Record | None) -> list[tuple[str, str, str]]:
    old = {check.id: check.status for check in before.checks} if before else {}
    checks = after.checks if after else []
    return [(c.title, old[c.id], c.status) for c in checks if old.get(c.id, c.status) != c.status]
