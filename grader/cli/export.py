from collections.abc import Iterable
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli import options, runs
from grader.errors import UsageError
from grader.text import counted, listed

if TYPE_CHECKING:
    from grader.exports.filling import Filled
    from grader.gradebook import Gradebook
    from grader.gradebook.rows import Row


class Format(StrEnum):
    CANVAS = "canvas"
    MOODLE = "moodle"
    SAKAI = "sakai"
    CSV = "csv"
    FEEDBACK = "feedback"
    SOURCES = "sources"


def export(
    run: runs.RunArgument,
    kind: Annotated[Format, typer.Option("--format", help="What to write.")],
    out: Annotated[Path, typer.Option(help="A file; for feedback and sources a folder.")],
    sheet: Annotated[Path | None, typer.Option(help="The LMS's own sheet, to fill in.")] = None,
    column: Annotated[str | None, typer.Option(help="The sheet's column, if unclear.")] = None,
    out_of: Annotated[
        float | None,
        typer.Option(min=0.01, max=1e6, help="Scale to this. Default: the sheet's maximum."),
    ] = None,
    zero_missing: Annotated[
        bool, typer.Option("--zero-missing", help="Put 0 in the sheet for missing students.")
    ] = False,
    allow_incomplete: Annotated[
        bool,
        typer.Option("--allow-incomplete", help="Also pending, provisional and flagged marks."),
    ] = False,
) -> None:
    """Write the grades for an LMS, the feedback, or the sources for a similarity check."""
    from grader.batch.files import write_atomically
    from grader.exports import feedback, filling, sources
    from grader.gradebook import Gradebook
    from grader.reports.sheet import grade_sheet
    from grader.sheets.lms import open_class_sheet

    fills = kind in (Format.CANVAS, Format.MOODLE, Format.SAKAI)
    if fills != bool(sheet) or (not fills and (column or out_of or zero_missing)):
        problem = "needs the LMS's own sheet, as --sheet" if fills else "fills in no sheet"
        raise UsageError(f"--format {kind.value} {problem}.")
    _check_destination(kind, out, run, sheet)
    with Gradebook.open(run) as book:
        book.stored_rows()
        book.refresh()
        if kind == Format.SOURCES:
            done = counted(sources.write_sources(book, out), "submission")
        elif sheet:
            table = open_class_sheet(sheet)
            filled = filling.fill(book, table, kind.value, column, out_of, zero_missing)
            _require_settled(book, filled.rows, allow_incomplete)
            if out.suffix.lower() == ".zip":
                feedback.write_zip(out, feedback.sakai_upload(book, table))
            else:
                write_atomically(out, table.as_bytes())
            done = _in_words(filled)
        else:
            _require_settled(book, book.rows.values(), allow_incomplete)
            if kind == Format.CSV:
                write_atomically(out, grade_sheet(book.rows.values()))
                done = counted(len(book.rows), "row")
            else:
                done = counted(feedback.write_feedback(book, out), "page")
        notices = book.notices() if kind != Format.SOURCES else {}
    options.out.print(f"{out}: {done}", soft_wrap=True)
    for title, concerned in notices.items():
        options.out.print(f"  {title}: {listed(concerned)}", soft_wrap=True)


def _check_destination(kind: Format, out: Path, run: Path, sheet: Path | None) -> None:
    from grader.batch.run_folder import OWN_NAMES

    zipped, place = out.suffix.lower() == ".zip", out.resolve()
    if zipped and kind not in (Format.SAKAI, Format.FEEDBACK):
        raise UsageError("Only sakai and feedback are written as a zip.")
    if sheet and place == sheet.resolve():
        raise UsageError("--out would replace the LMS's sheet, which is your way back.")
    if place == run.resolve() or any(place.is_relative_to(run.resolve() / n) for n in OWN_NAMES):
        raise UsageError(f"{out} is part of the run. Choose another place.")
    folder = kind in (Format.FEEDBACK, Format.SOURCES) and not zipped
    if out.exists() and out.is_dir() != folder:
        raise UsageError(f"{out} exists, and is not a {'folder' if folder else 'file'}.")


def _require_settled(book: "Gradebook", rows: Iterable["Row"], allowed: bool) -> None:
    from dataclasses import replace

    from grader.gradebook.book import UNCOLLECTED
    from grader.gradebook.rows import Need
    from grader.reports.class_table import queue_lines

    uncollected = {id: [Need("pending", UNCOLLECTED)] for id in book.on_the_cluster()}
    rows = (replace(row, needs=row.unsettled + uncollected.get(row.student, [])) for row in rows)
    unsettled = [row for row in rows if row.needs]
    lines = [line.plain for line in queue_lines(unsettled, {})]
    if lines and not allowed:
        first = f"Nothing was written, because {len(unsettled):,} of the grades are not final:"
        raise UsageError("\n".join([first, *lines, "Settle these, or give --allow-incomplete."]))
    if lines:
        options.err.print(
            "Not final, and exported as they stand:", *lines, sep="\n", soft_wrap=True
        )


def _in_words(filled: "Filled") -> str:
    first = f"{counted(filled.written, 'grade')} out of {filled.out_of:g} in {filled.column}"
    left = (f"  left as it was, {why}: {listed(ids)}" for why, ids in filled.left.items())
    return "\n".join([first, *left])
