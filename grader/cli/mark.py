import shlex
from pathlib import Path
from typing import Annotated

import typer

from grader.cli import options, runs
from grader.util.errors import UsageError
from grader.util.text import counted, listed


def mark(
    run: runs.RunArgument,
    student: Annotated[
        str | None, typer.Argument(help="Name the student by id, login or name.")
    ] = None,
    points: Annotated[
        list[str] | None,
        typer.Argument(
            help="Give each mark as NAME=POINTS, such as readability=2 or documentation=8."
        ),
    ] = None,
    sheets: Annotated[
        list[Path] | None,
        typer.Option(
            "--from",
            help="Read the marks from this CSV or .xlsx file, which has a row for each student. "
            "You can repeat the option.",
        ),
    ] = None,
    override: Annotated[
        list[str] | None,
        typer.Option(
            help="Replace a computed mark. Write NAME=POINTS, where NAME is total, a section, a "
            "check or a benchmark."
        ),
    ] = None,
    comment: Annotated[
        list[str] | None, typer.Option(help="Add this comment to the student's page.")
    ] = None,
    extension: Annotated[
        str | None,
        typer.Option(
            help="Extend the student's deadline. Give a number of days, a length such as '36 "
            "hours', or a date and time."
        ),
    ] = None,
    submitted: Annotated[
        str | None,
        typer.Option(help="Record when the work was really handed in, such as '2031-10-05 09:00'."),
    ] = None,
    upload: Annotated[
        str | None, typer.Option(help="Say which of the student's uploads you mean, by its number.")
    ] = None,
    excused: Annotated[
        bool, typer.Option("--excused", help="Excuse the student, who then needs no grade.")
    ] = False,
    withdraw: Annotated[
        list[str] | None,
        typer.Option(help="Take back the mark with this name, such as total, comment or patch-1."),
    ] = None,
    reason: runs.Reason = "",
    author: runs.Author = None,
) -> None:
    """Record documentation marks, comments, overrides and extensions.

    They are kept when a hand-in is graded again.
    """
    from grader.actions.runs.mark import mark_from_sheets, mark_students

    typed = points or override or comment or extension or submitted or excused or withdraw
    if (sheets and (student or typed)) or not (sheets or (student and typed)):
        raise UsageError("Give either a student and their marks, or --from FILE.")
    if sheets:
        marked = mark_from_sheets(run, sheets, runs.author_of(author), reason)
    else:
        marked = mark_students(
            run,
            [student or ""],
            runs.author_of(author),
            reason,
            points=list(map(_pair, points or [])),
            overrides=list(map(_pair, override or [])),
            comments=comment or (),
            extension=extension,
            submitted=submitted,
            upload=upload,
            excused=excused,
            withdraw=withdraw or (),
        )
    for title, concerned in (
        ("Left out, as later marks have replaced them", marked.outdated),
        ("These take the place of earlier marks", marked.displaced),
    ):
        if names := dict.fromkeys(f"{m.student} {m.target or m.kind}" for m in concerned):
            runs.warn(f"{title}: {', '.join(names)}")
    marks, before = marked.marks, marked.outcome.before
    verb = "Withdrew" if marks and all(each.withdrawn for each in marks) else "Recorded"
    runs.say(f"{verb} {counted(len(marks), 'mark')}.")
    runs.show_changes(marked.outcome)
    for id, row in marked.outcome.after.items():
        if row.status == "ungraded" and (id not in before or before[id].status != row.status):
            again = shlex.join(["grader", "regrade", str(run), "--only", id])
            runs.say(f"The hand-in has changed. Grade it again with: {again}")


def split(
    run: runs.RunArgument,
    markers: Annotated[list[str], typer.Argument(help="Name the TAs who share the marking.")],
    author: runs.Author = None,
) -> None:
    """Share the unmarked documentation among TAs, with a sheet for each."""
    from grader.actions.runs.mark import split_marking

    outcome, sheets = split_marking(run, markers, runs.author_of(author))
    former = {r.marker for id, r in outcome.before.items() if r.marker != outcome.after[id].marker}
    if relieved := sorted(former - {""}):
        options.out.print(f"Taken from {listed(relieved)}, who recorded no mark for them.")
    runs.say(*(f"{path}: {counted(count, 'hand-in')}" for path, count in sheets.items()))
    if sheets:
        runs.say(f"Record a filled sheet with: grader mark {run} --from FILE")
    else:
        runs.say("Nothing is left to share out. Every unmarked hand-in is in an earlier sheet.")


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise UsageError(f"Write {text} as NAME=POINTS, such as documentation=8.")
    return name, value
