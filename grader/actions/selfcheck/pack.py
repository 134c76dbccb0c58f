"""Choosing what to hand in from a working folder, and judging the archive that results."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from grader.actions.selfcheck.focus import check_just
from grader.assignments.deliverables import HEAD_BYTES, is_data, no_data_files
from grader.intake import HandInError, one_hand_in
from grader.intake.archives import is_archive
from grader.intake.entries import Entry
from grader.intake.names import SOURCE_SUFFIXES, is_prose, is_text
from grader.intake.submission import PACKED, is_built
from grader.intake.unpack import Unpacker, folder_entries
from grader.judging import Plan
from grader.judging.steps import build_step
from grader.model.results import Record
from grader.platforms.building.sources import with_suffix
from grader.store.files import write_atomically
from grader.util.errors import UsageError
from grader.util.zipping import zipped


class Selection(NamedTuple):
    files: dict[str, bytes]
    left_out: dict[str, str]
    """The reason why each file was left out. Hidden files and editors' backups are not listed."""


class Packed(NamedTuple):
    selection: Selection
    record: Record
    """Of the archive's builds."""
    shortfalls: list[str]


def pack(plan: Plan, path: Path, archive: Path) -> Packed:
    _require_replaceable(archive)
    selection = select(plan, path)
    write_atomically(archive, zipped(sorted(selection.files.items()), PACKED))
    builds = [build_step(plan.assignment, name)[0] for name in plan.assignment.programs]
    record = check_just(plan, one_hand_in(archive), builds)
    return Packed(selection, record, list(_shortfalls(plan, record)))


def _require_replaceable(archive: Path) -> None:
    with suppress(FileNotFoundError), archive.open("rb") as file:
        file.seek(max(0, archive.stat().st_size - len(PACKED)))
        if file.read() != PACKED:
            raise UsageError(f"{archive} was not made by `grader pack`. Move it, or give --out.")


def select(plan: Plan, path: Path) -> Selection:
    left_out: dict[str, str] = {}

    def is_wanted(entry: Entry) -> bool:
        """Judge a file by its first bytes, so that a large data file does not count
        against the limits.
        """
        if entry.read and not is_text(entry.name):
            with (path / entry.name).open("rb") as file:
                if why := _why_unwanted(plan, entry.name, file.read(HEAD_BYTES)):
                    left_out[entry.name] = why
        return entry.name not in left_out

    unpacker = Unpacker(plan.course.hand_ins)
    try:
        if path.is_dir():
            files = unpacker.collect(filter(is_wanted, folder_entries(path)))
        else:
            files = unpacker.file(path)
    except HandInError as error:
        raise UsageError(f"{path} cannot be packed. {error}") from None
    except OSError as error:
        raise UsageError(f"Cannot read {error.filename}: {error.strerror}.") from None
    if not with_suffix(files, *SOURCE_SUFFIXES, *plan.assignment.suffixes):
        raise UsageError(
            f"{path} holds no source file, other than in archives. Nothing was packed."
        )
    return Selection(files, left_out)


def _why_unwanted(plan: Plan, name: str, head: bytes) -> str | None:
    if is_built(name, head):
        return "compiled"
    if is_archive(name, head) and not is_prose(name):
        return "an archive"
    return "data" if is_data(head) and no_data_files in plan.assignment.deliverables else None


def _shortfalls(plan: Plan, record: Record) -> Iterator[str]:
    """What would cost marks, or hold the grade up."""
    for check in record.checks:
        if check.status in ("failed", "flagged"):
            yield f"{check.title}: {check.message}"
    for name, points in record.deductions.items():
        if points:
            yield next(repair.about for repair in record.repairs if repair.id == name)
    for each in record.documentation.deliverables if record.documentation else []:
        if each.state == "missing" and each.title not in plan.assignment.due_later:
            yield f"missing: {each.title}"
