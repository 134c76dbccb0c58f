import math
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from grader.cli import options, runs
from grader.cli.progress import progress
from grader.util.errors import UsageError
from grader.util.text import counted


def resolve(
    run: runs.RunArgument,
    student: Annotated[
        str | None,
        typer.Argument(
            help="Name the student. Without one, the command lists what needs a decision."
        ),
    ] = None,
    flag: Annotated[
        str | None, typer.Argument(help="Name the flag to decide on, if the student has several.")
    ] = None,
    accept: Annotated[
        bool,
        typer.Option(
            "--accept", help="Accept the flagged work, so that the student keeps the marks."
        ),
    ] = False,
    reject: Annotated[
        bool,
        typer.Option("--reject", help="Reject the flagged work, so that it counts as a failure."),
    ] = False,
    unpack: Annotated[
        Path | None,
        typer.Option(
            help="Write the student's files to this folder, so that you can edit them for --patch."
        ),
    ] = None,
    patch: Annotated[
        list[Path] | None,
        typer.Option(
            help="Apply this diff, edited file or edited folder to the hand-in, and grade it again."
        ),
    ] = None,
    accept_fix: Annotated[
        bool,
        typer.Option(
            "--accept-fix",
            help="Apply the fix that the grader suggests, deduct points for it, and grade the "
            "hand-in again.",
        ),
    ] = False,
    keep: Annotated[
        str | None,
        typer.Option(
            help="Grade this file, where the hand-in has several versions of one program."
        ),
    ] = None,
    owners: Annotated[
        list[str] | None,
        typer.Option(
            "--is",
            help="Give the hand-in to this student or group. Repeat the option for each partner.",
        ),
    ] = None,
    instead: Annotated[
        bool,
        typer.Option(
            "--instead",
            help="With --is, also take the hand-in away from the student who has it now.",
        ),
    ] = False,
    on_time: Annotated[
        bool,
        typer.Option(
            "--on-time",
            help="Count hand-ins as on time if their download does not say when they came.",
        ),
    ] = False,
    without_upload: Annotated[
        str | None, typer.Option(help="Leave out the student's upload with this number.")
    ] = None,
    without_download: Annotated[
        Path | None, typer.Option(help="Leave out every upload that came from this download.")
    ] = None,
    deduct: Annotated[
        float | None,
        typer.Option(
            min=0, help="Take off this many points. Use it with --reject, --patch or --accept-fix."
        ),
    ] = None,
    reason: runs.Reason = "",
    author: runs.Author = None,
    no_perf: options.NoPerf = False,
    sandbox: options.Sandbox = None,
) -> None:
    """List the hand-ins that need a TA's decision, or record a decision.

    You can accept or reject a flag (a finding that the grader leaves to a
    person), patch a hand-in, choose which file to grade, or say whose a hand-
    in is.
    """
    from grader.actions.runs.resolve import decide, review_run, unpack_hand_in
    from grader.classroom import resolving
    from grader.reports.class_table import queue_lines

    own = sum(map(bool, (accept, reject, unpack, patch, accept_fix, keep, owners, without_upload)))
    if own != bool(student) or sum(map(bool, (student, without_download, on_time))) > 1:
        raise UsageError("Give a student and one decision, such as --accept. See --help.")
    if deduct and not ((reject or patch or accept_fix) and math.isfinite(deduct)):
        raise UsageError(
            "--deduct is a number of points, and goes with --reject, --patch or --accept-fix."
        )
    if instead and not owners:
        raise UsageError("--instead goes with --is.")
    decision: resolving.Decision
    if without_download:
        decision = resolving.WithoutDownload(without_download)
    elif on_time:
        decision = resolving.OnTime()
    elif not student:
        runs.show_queue(review_run(run))
        return
    elif unpack:
        files = counted(unpack_hand_in(run, student, unpack), "file")
        options.out.print(f"{unpack}: {files}. Edit them, and give the folder to --patch.")
        return
    elif patch:
        decision = resolving.Patch(student, patch, deduct or 0)
    elif accept_fix:
        decision = resolving.AcceptFix(student, deduct)
    elif keep:
        decision = resolving.Keep(student, keep)
    elif owners:
        decision = resolving.Owners(student, owners, instead)
    elif without_upload:
        decision = resolving.WithoutUpload(student, without_upload)
    else:
        decision = resolving.OnFlag(student, flag, accept, deduct or 0)
    who, execution = runs.author_of(author), runs.execution(no_perf, sandbox)
    with progress() as observer:
        graded, marks = decide(run, decision, who, reason, execution, observer)
    if on_time:
        runs.say(f"Counted as on time: {counted(len(marks), 'upload')}.")
    runs.show_changes(graded)
    rows = (graded.after[id] for id in graded.students)
    flagged = (replace(row, needs=[n for n in row.needs if n.kind == "flag"]) for row in rows)
    runs.say(*queue_lines(flagged, {}))
    runs.raise_faults(graded.faults)
