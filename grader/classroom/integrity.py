"""Refusing a run that has lost a part, before any command writes over the last trace of it."""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from grader.classroom.register import MarkLog, Register, Upload
from grader.intake.submission import listing_hash
from grader.intake.unpack import is_clutter
from grader.model.marks import NOT_LOGGED
from grader.model.results import Record
from grader.store.run_folder import CLASS_FILE, GRADES_FILE, MARKS_FILE, RUN_FILE, RunFolder
from grader.util.errors import UsageError
from grader.util.text import listed

UNTOUCHED = "Nothing was changed."
RESTORE = "Put it back from a backup, or else grade the download into a new folder."


def stored_parts(folder: RunFolder) -> tuple[Register | None, MarkLog]:
    """There is no register until the first download has been read."""
    register = folder.read(CLASS_FILE, Register, f" {RESTORE}")
    log = folder.read(MARKS_FILE, MarkLog, f" {RESTORE}")
    begun = register or folder.graded() or (log and log.marks)
    if not (begun or folder.path.joinpath(GRADES_FILE).exists()):
        return None, MarkLog()
    # Schema 1 has no marks.json until the first mark.
    unmarked = register and register.schema_version == 1 and not _sheet_shows_marks(folder.path)
    found = {RUN_FILE: folder.assignment(), CLASS_FILE: register, MARKS_FILE: log or unmarked}
    if missing := [name for name, part in found.items() if not part]:
        raise UsageError(f"{folder.path} lacks its {listed(missing)}. {UNTOUCHED} {RESTORE}")
    return register, log or MarkLog()


def checked_against(
    log: MarkLog, run: Path, records: Iterable[tuple[str, Record]]
) -> Iterator[tuple[str, Record]]:
    """Yield the records, and refuse a marks log that lacks marks which they contain."""
    logged, lost = {(mark.slot, mark.author, mark.at) for mark in log.marks}, []
    for id, record in records:
        if {
            (mark.slot, mark.author, mark.at) for mark in record.marks if mark.at != NOT_LOGGED
        } - logged:
            lost.append(record.student)
        yield id, record
    if lost:
        raise UsageError(
            f"{run / MARKS_FILE} is missing or out of date: it lacks marks of {listed(lost)}. "
            f"{UNTOUCHED} {RESTORE}"
        )


def older_log(run: Path) -> UsageError:
    return UsageError(
        f"{run / MARKS_FILE} has been replaced by an older one. {UNTOUCHED} {RESTORE}"
    )


def has_copy(run: Path, upload: Upload) -> bool:
    return any(run.joinpath(_copy_of(upload)).glob("*"))


def require_uploads(run: Path, uploads: Iterable[Upload]) -> None:
    hashes = {_copy_of(each): each.sha256 for each in uploads if each.sha256}
    if lost := [str(p) for p in hashes if listing_hash(stored_files(run / p)) != hashes[p]]:
        raise UsageError(
            f"These copies of uploads in {run} are missing or changed: {listed(lost)}. {UNTOUCHED} "
            "Put them back from a backup, or remove them and give their download to `grader grade` "
            "again. To edit a hand-in, use `grader resolve --unpack`."
        )


def require_results(run: Path, lost: Iterable[str]) -> None:
    if ids := sorted(lost):
        raise UsageError(
            f"{run / 'results'} lacks the results of {listed(ids)}. {UNTOUCHED} Put them back from "
            "a backup, or grade those students again with `grader regrade`."
        )


def stored_files(folder: Path) -> dict[str, bytes]:
    """Read the folder's files, except those that a file manager or an editor leaves behind."""
    names = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    own = (name for name in names if not any(map(is_clutter, name.parts)))
    try:
        return {name.as_posix(): (folder / name).read_bytes() for name in own}
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None


def _copy_of(upload: Upload) -> Path:
    return Path(*Path(upload.path).parts[:2])


def _sheet_shows_marks(run: Path) -> bool:
    """Look for marks in grades.csv, the only other trace of them for students without a result."""
    with suppress(OSError, ValueError), open(run / GRADES_FILE, encoding="utf-8-sig") as file:
        unjudged = (row for row in csv.DictReader(file) if row.get("status") != "graded")
        return any(row.get("status") == "excused" or row.get("total") for row in unjudged)
    return False
