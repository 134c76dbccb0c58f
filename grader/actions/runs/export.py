"""Getting grades, feedback and sources out of a run."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.actions.runs.updating import preview
from grader.actions.term import with_term_needs
from grader.classroom.grade_sheet import grade_sheet
from grader.classroom.gradebook import Gradebook, open_gradebook
from grader.classroom.lms.exports import feedback, readiness
from grader.classroom.lms.exports.filling import Choices, fill
from grader.classroom.lms.exports.forms import form_of
from grader.classroom.lms.exports.history import History
from grader.classroom.lms.exports.matching import lines_of
from grader.classroom.lms.exports.sources import write_sources
from grader.classroom.notices import notices_of
from grader.classroom.roster import read_roster
from grader.classroom.rows import Rows
from grader.classroom.sheets.lms import open_class_sheet
from grader.reports import export as wording
from grader.reports.export import Exported
from grader.reports.queue import queue_text
from grader.reports.returned import returned_file
from grader.store.files import write_atomically
from grader.store.locks import can_lock_alone
from grader.store.run_folder import RunFolder
from grader.util.errors import MachineError, UsageError
from grader.util.zipping import zipped


def export_grades(
    run: Path,
    lms: str,
    path: Path,
    out: Path | None,
    choices: Choices,
    allow_incomplete: bool = False,
    dry_run: bool = False,
) -> Exported:
    """Fills in the LMS's own sheet at `path`. A zip for Sakai holds the pages too."""
    is_zip = _checked_destination(run, out, may_be_zip=lms == "sakai", sheet=path)
    # Lock others out, or two exports would lose each other's entries in the history.
    with open_gradebook(run, writing=not dry_run and can_lock_alone(run)) as (book, _):
        rows, sheet, history = preview(book), open_class_sheet(path), History(book.folder)
        form = form_of(sheet, lms, choices.column, book.register.assignment)
        readiness.require_own_worksheet(book, roster := read_roster(sheet), path)
        lines = lines_of(form, roster, book.students)
        in_sheet = dict.fromkeys(id for line in lines for id in line.students)
        readiness.require_owners(book, rows, in_sheet)
        done = begun(book, rows, in_sheet, allow_incomplete)
        done.filled = filled = fill(book, rows, form.grades, lines, history, choices)
        pages = feedback.as_returned(book, rows, lms) if is_zip else feedback.Pages()
        done.remarks = {wording.NEWS: readiness.with_news(book, roster), **pages.unreached}
        if dry_run or not out:
            return done
        content = form.upload((cell.line.row, cell.new) for cell in filled.changed)
        done.written["grade"] = len(filled.changed)
        if is_zip:
            inside = feedback.sakai_sheet_path(book, pages.places)
            content = zipped([(inside, content), *_rendered(book, pages)])
            done.written["page"] = len(pages.places)
        write_atomically(out, content, access=book.folder.access)
        is_bare = lms == "sakai" and not is_zip
        done.next_step = wording.SAKAI_NEEDS_A_ZIP if is_bare else wording.NEXT_STEPS[lms]
        try:
            history.store()
        except MachineError as error:
            done.warning = f"{error}. {wording.NOT_IN_HISTORY}"
        return done


def export_feedback(
    run: Path, out: Path | None, allow_incomplete: bool = False, dry_run: bool = False
) -> Exported:
    """Each student's page, in a folder or in the zip that the run's LMS takes back."""
    is_zip = _checked_destination(run, out, may_be_zip=True, is_folder=True)
    with open_gradebook(run, writing=False) as (book, _):
        done = begun(book, rows := preview(book), rows, allow_incomplete)
        lms = feedback.returning_lms(book) if is_zip else None
        pages = feedback.as_returned(book, rows, lms) if lms else feedback.named_by_id(book, rows)
        done.remarks = dict(pages.unreached)
        if dry_run or not out:
            return done
        if is_zip:
            write_atomically(out, zipped(_rendered(book, pages)), access=book.folder.access)
        else:
            for name, page in _rendered(book, pages):
                write_atomically(out / name, page, durable=False, access=book.folder.access)
            done.remarks |= feedback.tidy(book, out, pages)
        done.written["page"] = len(pages.places)
        done.next_step = wording.AFTER_PAGES[lms] if lms else ""
        return done


def export_table(
    run: Path, out: Path | None, allow_incomplete: bool = False, dry_run: bool = False
) -> Exported:
    """Write a sheet like the run's grades.csv."""
    _checked_destination(run, out)
    with open_gradebook(run, writing=False) as (book, _):
        done = begun(book, rows := preview(book), rows, allow_incomplete)
        if out and not dry_run:
            write_atomically(out, grade_sheet(rows.values()), access=book.folder.access)
            done.written["row"] = len(rows)
        return done


def export_sources(run: Path, out: Path | None, dry_run: bool = False) -> Exported:
    _checked_destination(run, out, is_folder=True)
    with open_gradebook(run, writing=False) as (book, _):
        written = {"submission": write_sources(book, out)} if out and not dry_run else {}
        return Exported(written=written)


def _checked_destination(
    run: Path,
    out: Path | None,
    may_be_zip: bool = False,
    is_folder: bool = False,
    sheet: Path | None = None,
) -> bool:
    """Refuse an unsafe destination, and return whether it is a zip."""
    if not out:
        return False
    is_zip, place = out.suffix.lower() == ".zip", out.resolve()
    if is_zip and not may_be_zip:
        raise UsageError("Only sakai and feedback are written as a zip. Give --out another name.")
    if sheet and place == sheet.resolve():
        raise UsageError(
            "--out would replace the LMS's sheet, which is your backup of the old grades. "
            "Choose another file."
        )
    if place == run.resolve() or RunFolder(run).owns(out):
        raise UsageError(f"{out} is part of the run. Choose another place.")
    is_folder = is_folder and not is_zip
    if out.exists() and out.is_dir() != is_folder:
        raise UsageError(f"{out} exists, and is not a {'folder' if is_folder else 'file'}.")
    return is_zip


def begun(book: Gradebook, rows: Rows, ids: Iterable[str], allow_incomplete: bool) -> Exported:
    unsettled = readiness.unsettled(book, with_term_needs(book, rows), ids)
    if unsettled and not allow_incomplete:
        first = f"Nothing was written, because {len(unsettled):,} of the grades are not final:"
        lines = map("".join, queue_text(unsettled, {}))
        raise UsageError("\n".join([first, *lines, "Settle these, or give --allow-incomplete."]))
    return Exported(unsettled, notices_of(book, rows))


def _rendered(book: Gradebook, pages: feedback.Pages) -> Iterator[tuple[str, bytes]]:
    """Render the pages afresh, since the stored ones may be older than the marks."""
    for path, student, record in pages.records(book):
        yield path, returned_file(path, record, book.assembler.shown(student, record))
