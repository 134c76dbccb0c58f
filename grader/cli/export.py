from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grader.cli import runs
from grader.util.errors import UsageError

OutOf = Annotated[
    float | None,
    typer.Option(
        min=0.01,
        max=1e6,
        help="Scale the grades so that full marks are this many points. The default is the "
        "maximum that is set in the LMS.",
    ),
]
ZeroMissing = Annotated[
    bool, typer.Option("--zero-missing", help="Give a 0 to students who handed in nothing.")
]
Replace = Annotated[
    list[str] | None,
    typer.Option(
        help="Overwrite the grade or excuse that someone entered in the LMS for this "
        "student. Repeat the option for several students, or give `all`."
    ),
]
AllowIncomplete = Annotated[
    bool,
    typer.Option(
        "--allow-incomplete",
        help="Also send grades that are not final, because a mark is pending, provisional "
        "or flagged.",
    ),
]
DryRun = Annotated[
    bool,
    typer.Option(
        "--dry-run", help="Show what would change in the LMS, but write and send nothing."
    ),
]


class Format(StrEnum):
    CANVAS = "canvas"
    MOODLE = "moodle"
    SAKAI = "sakai"
    BRIGHTSPACE = "brightspace"
    CSV = "csv"
    FEEDBACK = "feedback"
    SOURCES = "sources"


def export(
    run: runs.RunArgument,
    kind: Annotated[
        Format,
        typer.Option(
            "--format",
            help="Choose what to write: the grades for one LMS, a plain table (csv), the "
            "students' pages (feedback), or their code for a similarity checker (sources).",
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(
            help="Write to this file. Give a folder for sources, and a folder or zip for feedback."
        ),
    ] = None,
    sheet: Annotated[
        Path | None,
        typer.Option(
            help="Fill in this grade sheet, freshly downloaded from the LMS. Each LMS's format "
            "needs one."
        ),
    ] = None,
    column: Annotated[
        str | None,
        typer.Option(
            help="Put the grades in the column with this title. You need this only if the "
            "grader cannot tell which one it is."
        ),
    ] = None,
    out_of: OutOf = None,
    zero_missing: ZeroMissing = False,
    replace: Replace = None,
    allow_incomplete: AllowIncomplete = False,
    dry_run: DryRun = False,
) -> None:
    """Write the grades for your LMS, the feedback pages, or the source files.

    An LMS is a learning management system, such as Canvas or Moodle.
    """
    from grader.actions.runs import export as action
    from grader.classroom.lms.exports.filling import Choices
    from grader.reports.export import export_lines
    from grader.reports.queue import queue_text

    fills = kind in (Format.CANVAS, Format.MOODLE, Format.SAKAI, Format.BRIGHTSPACE)
    if fills != bool(sheet) or (not fills and (column or out_of or zero_missing or replace)):
        problem = (
            "needs the LMS's own sheet. Download it, and give it to --sheet"
            if fills
            else "fills in no sheet, so leave out --sheet, --column, --out-of, --zero-missing "
            "and --replace"
        )
        raise UsageError(f"--format {kind.value} {problem}.")
    if not (out or dry_run):
        raise UsageError("Say where to write with --out, or give --dry-run.")
    if sheet:
        choices = Choices(column, out_of, zero_missing, replace or ())
        done = action.export_grades(run, kind.value, sheet, out, choices, allow_incomplete, dry_run)
    elif kind == Format.FEEDBACK:
        done = action.export_feedback(run, out, allow_incomplete, dry_run)
    elif kind == Format.CSV:
        done = action.export_table(run, out, allow_incomplete, dry_run)
    else:
        done = action.export_sources(run, out, dry_run)
    if lines := list(map("".join, queue_text(done.unsettled, {}))):
        runs.warn("Not final, and exported as they stand:", *lines)
    runs.say(*export_lines(done, out))
    if done.warning:
        runs.warn(done.warning)
    if dry_run:
        runs.say("Nothing was written.")
