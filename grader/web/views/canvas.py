"""Pulling from Canvas and pushing to it, in the background."""

from dataclasses import replace
from pathlib import Path

from flask import Blueprint, jsonify, session, url_for
from flask.typing import ResponseReturnValue

from grader.actions.canvas.pull import pull
from grader.actions.canvas.push import carry_out, plan_push
from grader.actions.runs.executing import Execution, Graded
from grader.actions.runs.grade import grade_download
from grader.classroom.lms.canvas.connection import Connection
from grader.classroom.lms.canvas.pulled import MANIFEST
from grader.reports.canvas import preview_lines, pulled_line, pushed_lines
from grader.util.errors import UsageError
from grader.web import visit
from grader.web.regrades import Regrade
from grader.web.views.exports import chosen_choices

views = Blueprint("canvas", __name__)


@views.post("/canvas/pull")
def pulled() -> ResponseReturnValue:
    """Pull only from the run's own address, so that no visitor can send the token elsewhere."""
    with visit.reading() as live:
        register = live.book.register
    if not register.canvas:
        raise UsageError("This run was not graded from a `grader canvas pull`.")
    address, run = Connection(register.canvas.address).address, live.path.resolve()
    sources = (Path(upload.source) for upload in reversed(register.uploads))
    folder = next((s for s in sources if (s / MANIFEST).is_file()), Path(f"{run}-canvas"))

    def work(run: Path, execution: Execution, job: Regrade) -> Graded:
        job.say(pulled_line(*pull(address, folder, job.count)))
        execution = replace(execution, timed=execution.timed and register.timed)
        return grade_download(folder, register.assignment, run, execution, job)

    number = visit.desk().regrades.start({}, work, "Pulling from Canvas")
    return visit.done(to=url_for("editing.regrade", number=number))


@views.post("/canvas/push")
def pushed() -> ResponseReturnValue:
    """It posts only what the same visitor has just been shown."""
    desk = visit.desk()
    planned = plan_push(desk.live.path, chosen_choices(), bool(visit.field("incomplete")))
    if visit.field("preview"):
        session["previewed"] = planned.digest
        return jsonify(preview="\n".join(preview_lines(planned.preview)))
    if not planned.posts:
        raise UsageError("There is nothing to post. The preview says who is left out.")
    if session.pop("previewed", None) != planned.digest:
        raise UsageError(
            "Look at the preview first. If you already have, something has changed since, "
            "so open it again."
        )

    def work(_: Path, __: Execution, job: Regrade) -> None:
        job.news += pushed_lines(len(planned.posts), carry_out(planned, job.count))

    number = desk.regrades.start({}, work, "Posting to Canvas")
    return visit.done(to=url_for("editing.regrade", number=number))
