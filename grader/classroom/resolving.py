"""A TA's decisions about a hand-in: on a flag, a patch, which files count, or whose it is."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from grader.classroom.gradebook import Gradebook
from grader.classroom.marking import Marker
from grader.classroom.sheets.table import file_content
from grader.classroom.similarity import published
from grader.classroom.student import Student
from grader.intake import HandInError
from grader.intake.names import is_code
from grader.intake.patches import PatchError, diff_to, is_diff, patched
from grader.intake.submission import plain_text
from grader.intake.unpack import Unpacker
from grader.model.marks import DECISIONS, Mark
from grader.model.people import safe_id
from grader.model.results import CheckResult, Flag, Record
from grader.model.scoring.decisions import under_one_flag
from grader.model.scoring.lateness import unknown_lateness
from grader.store.files import write_folder
from grader.util.errors import UsageError
from grader.util.text import listed, one_line

MOST_PATCH_BYTES = 1 << 20
# No decision alone could give these their marks.
OTHER_REMEDIES = {
    "rival_files": "Choose a file with --keep.",
    "renamed_function": "Give the function its name with --patch.",
    "removed_feature": "Mend its build with --patch, or override the mark.",
    "untimeable": "Mend its build with --patch, or override the mark.",
}


class OnFlag(NamedTuple):
    student: str
    flag: str | None
    accept: bool
    deduct: float = 0


class Patch(NamedTuple):
    student: str
    paths: Sequence[Path]
    """Each is a unified diff, an edited copy of a file, or a folder of such copies."""
    deduct: float = 0


class AcceptFix(NamedTuple):
    student: str
    deduct: float | None = None
    """In place of the course's deduction."""


class Keep(NamedTuple):
    student: str
    file: str


class Owners(NamedTuple):
    student: str
    names: Sequence[str]
    """Each is a student's or a group's."""
    instead: bool = False


class WithoutUpload(NamedTuple):
    student: str
    number: str


class WithoutDownload(NamedTuple):
    path: Path


class OnTime:
    """Counts uploads without a time as on time. What an LMS calls late stays flagged."""


Decision = OnFlag | Patch | AcceptFix | Keep | Owners | WithoutUpload | WithoutDownload | OnTime


def marks_for(book: Gradebook, decision: Decision, author: str, reason: str) -> list[Mark]:
    if isinstance(decision, OnTime):
        return _on_time(book, author, reason)
    if isinstance(decision, WithoutDownload):
        return _without_download(book, decision.path, author, reason)
    marker = book.marker(book.students.find(decision.student), author, reason)
    match decision:
        case OnFlag(_, flag, accept, deduct):
            return [_on_flag(book, marker, flag, accept, deduct)]
        case Patch(_, paths, deduct):
            return [_patch(book, marker, paths, deduct)]
        case AcceptFix(student, points):
            return [_suggested_patch(book, student, author, reason, points)]
        case Keep(_, file):
            return [_choice(book, marker, file)]
        case Owners(_, names, instead):
            return _owners(book, marker, names, instead)
        case WithoutUpload(_, number):
            return [_without_upload(marker, number)]


def _on_flag(
    book: Gradebook, marker: Marker, name: str | None, accept: bool, deduct: float
) -> Mark:
    record = _record(book, marker)
    flag = _flag(record, name)
    marker.require_reason("a decision")
    about = {"target": flag.id, "subject": flag.subject, "text": flag.message}
    if accept:
        if remedy := OTHER_REMEDIES.get(flag.reason):
            raise UsageError(f"Accepting {flag.id} would leave its marks pending. {remedy}")
        return marker.mark("accept", **about)
    if flag.reason == "draft":
        if (number := len(marker.student.uploads)) > 1:
            raise UsageError(
                f"To grade what came before the draft, give --without-upload {number}."
            )
        everything = [*record.check_points, *record.benchmark_points]
        return marker.mark("reject", **about, items=everything, points=record.total.max)
    if not (forfeits := _forfeits(book, record, flag)) and not deduct:
        remedy = "`grader mark --submitted TIME`, or " if flag.reason == "late" else ""
        raise UsageError(f"{flag.id} carries no marks. Use {remedy}--deduct POINTS.")
    return marker.mark("reject", **about, items=forfeits, points=deduct or None)


def unpack(book: Gradebook, student: Student, folder: Path) -> int:
    """Write the files as they are graded, for a TA to edit, and return how many there are."""
    if folder.exists():
        raise UsageError(f"{folder} exists already.")
    files = _files(book, student)
    write_folder(folder, files, book.folder.access)
    return len(files)


def _patch(book: Gradebook, marker: Marker, paths: Sequence[Path], deduct: float) -> Mark:
    marker.require_reason("a patch")
    original = files = _files(book, marker.student)
    for path in paths:
        try:
            files = patched(files, _diff(book, files, path))
        except (PatchError, HandInError) as error:
            raise UsageError(f"{path} does not fit: {error}.") from None
    changed = {
        name: files.get(name) for name in original | files if files.get(name) != original.get(name)
    }
    if not (diff := diff_to(original, changed)):
        raise UsageError(f"{listed([str(path) for path in paths])} would change nothing.")
    return _patch_mark(book, marker, diff, deduct)


def _suggested_patch(
    book: Gradebook, student: str, author: str, reason: str, deduct: float | None
) -> Mark:
    marker = book.marker(book.students.find(student), author, reason or "the suggested fix")
    record = _record(book, marker)
    if not (fix := record.suggested_fix):
        raise UsageError(
            f"No fix was found for {marker.student.id}. Write one, and give it to --patch."
        )
    if deduct is None:
        # A fix must not leave a student with fewer points than they had.
        gain = (fix.correctness or 0) - (record.sections["correctness"].score or 0)
        deduct = max(0, min(book.course.fixing.deduct, round(gain, 2)))
    return _patch_mark(book, marker, fix.diff, deduct)


def _patch_mark(book: Gradebook, marker: Marker, diff: str, deduct: float) -> Mark:
    number = 1 + sum(
        mark.kind == "patch" for mark in book.log.marks if mark.student in marker.student.group
    )
    return marker.mark("patch", target=f"patch-{number}", text=diff, points=deduct)


def _choice(book: Gradebook, marker: Marker, name: str) -> Mark:
    marker.require_reason("a choice")
    contests = [check.rivals for check in _record(book, marker).checks if check.rivals]
    contests = [upload.rivals for upload in marker.student.uploads[-1:] if upload.rivals] + contests
    for rivals in contests:
        chosen = [each for each in rivals if each == name] or [
            each for each in rivals if each.endswith(f"/{name}")
        ]
        if len(chosen) == 1:
            others = [each for each in rivals if each not in chosen]
            return marker.mark("keep", target=chosen[0], items=others)
    names = listed([each for rivals in contests for each in rivals], 20) or "none"
    raise UsageError(f"{name} is not one of the rival files of {marker.student.id}: {names}.")


def _on_time(book: Gradebook, author: str, reason: str) -> list[Mark]:
    marks = []
    for student in book.students.leads():
        marker, standing = book.marker(student, author, reason), student.standing
        marker.require_reason("counting hand-ins as on time")
        told = ("canvas", "moodle") if book.register.worksheets else ("canvas",)
        untold = {upload.id for upload in student.uploads if upload.layout not in told}
        untold -= {mark.subject for mark in standing.of_kind(*DECISIONS).values() if _is_late(mark)}
        marks += [
            marker.mark("accept", target=flag.id, subject=flag.subject, text=flag.message)
            for flag in unknown_lateness(standing, book.settings.deadline)
            if flag.subject in untold
        ]
    return marks


def _owners(book: Gradebook, marker: Marker, names: Sequence[str], instead: bool) -> list[Mark]:
    marker.require_reason("giving a hand-in to others")
    if not marker.student.uploads:
        raise UsageError(
            f"{marker.student.id} has handed in nothing. First name the student who has "
            "the hand-in now, and then its real owner with --is."
        )
    ids = [id for name in names for id in _meant(book, name)]
    enrolled = (id for id in marker.student.group if book.students.by_id[id].person.enrolled)
    if not instead and (losers := [id for id in enrolled if id not in ids]):
        too = " ".join(f"--is {shlex.quote(id)}" for id in losers)
        raise UsageError(
            f"That would take the hand-in from {listed(losers)}. Add {too} if they share it, or "
            "--instead if it is not theirs."
        )
    keys = dict.fromkeys(upload.key for upload in marker.student.uploads)
    return [marker.mark("owner", target=key, items=list(map(safe_id, ids))) for key in keys]


def _meant(book: Gradebook, name: str) -> list[str]:
    students = book.students
    if not students.matching(name) and (members := students.members(name)):
        return members
    known = book.register.has_roster or students.matching(name)
    return [students.find(name).id if known else name]


def _is_late(decision: Mark) -> bool:
    return decision.target.partition("-")[0] == "late"


def _without_upload(marker: Marker, number: str) -> Mark:
    marker.require_reason("leaving an upload out")
    return marker.mark("ignore", target=marker.upload(number).id)


def _without_download(book: Gradebook, path: Path, author: str, reason: str) -> list[Mark]:
    """Leave out the uploads that this download added the last time that it added any."""
    held = [(each, upload) for each in book.students.by_id.values() for upload in each.uploads]
    sources = sorted({upload.source for _, upload in held})
    meant = [each for each in sources if each == one_line(str(path.resolve()))]
    meant = meant or [each for each in sources if each.endswith(f"/{path}")]
    if len(meant) != 1:
        raise UsageError(
            f"{path} does not match exactly one download of this run. "
            f"Its downloads are: {listed(sources)}."
        )
    brought = {u.id: (each, u) for each, u in held if u.source in meant}
    last = max(upload.batches[0] for _, upload in brought.values())
    return [
        _without_upload(book.marker(each, author, reason), str(each.uploads.index(upload) + 1))
        for each, upload in brought.values()
        if upload.batches[0] == last
    ]


def _files(book: Gradebook, student: Student) -> dict[str, bytes]:
    if not (files := book.assembler.files(student)[0]):
        raise UsageError(f"{student.id} has no hand-in that can be read.")
    return files


def _diff(book: Gradebook, files: dict[str, bytes], path: Path) -> str:
    if path.is_dir():
        found = Unpacker(book.course.hand_ins).folder(path)
        return diff_to(files, {n: plain_text(each) for n, each in found.items() if is_code(n)})
    if len(content := plain_text(file_content(path))) > MOST_PATCH_BYTES:
        raise UsageError(f"{path} is larger than 1 MB.")
    if is_diff(text := content.decode(errors="replace")):
        return text
    if any(f"/{name}".endswith(f"/{path.name}") for name in files):
        return diff_to(files, {path.as_posix(): content})
    # Saved under another name, it still shares most of its lines with its original.
    lines = set(content.splitlines())
    alike = [n for n, each in files.items() if 2 * len(lines & set(each.splitlines())) > len(lines)]
    if len(alike) != 1:
        raise PatchError(
            "it matches no single file of the hand-in. To add it, use a folder from --unpack"
        )
    return diff_to(files, {alike[0]: content})


def _record(book: Gradebook, marker: Marker) -> Record:
    if not (record := book.current(marker.student)):
        raise UsageError(f"{marker.student.id} has no current result. Try `grader regrade`.")
    return record


def _flag(record: Record, name: str | None) -> Flag:
    found = [f for f in record.flags if f.id == name] if name else record.undecided
    if len(found) == 1:
        return found[0]
    if not record.flags:
        raise UsageError(f"{record.student} has no flag.")
    raise UsageError(f"Name one of its flags: {listed([each.id for each in record.flags], 20)}.")


def _forfeits(book: Gradebook, record: Record, flag: Flag) -> list[str]:
    """Return what the flagged check would have cost as a failure."""
    if flag.decision and flag.decision.items:
        return flag.decision.items
    if flag.reason == published.REASON:
        programs = published.programs_of(flag, book.assignment)
        return [name for each in programs for name in _marks_of(book, record, each)]
    if not (check := next((each for each in record.checks if each.id == flag.id), None)):
        return []
    lost = (name for each in under_one_flag(record, check) for name in _cost(book, record, each))
    return list(dict.fromkeys(lost))


def _cost(book: Gradebook, record: Record, check: CheckResult) -> list[str]:
    benchmarks, timed = book.settings.enabled_benchmarks, _benchmarks_of(book, check.program)
    if check.is_timing:  # it stands for all benchmarks that share its runs
        runs = {name: (benchmarks[name].size, benchmarks[name].cores) for name in timed}
        return [name for name in timed if runs[name] == runs.get(check.id.removeprefix("timed-"))]
    if check.kind is None:
        return _marks_of(book, record, check.program) if check.program else []
    return [check.id, *(timed if check.kind == "core" else [])]


def _marks_of(book: Gradebook, record: Record, program: str) -> list[str]:
    checks = [check.id for check in record.checks if check.kind and check.program == program]
    return checks + _benchmarks_of(book, program)


def _benchmarks_of(book: Gradebook, program: str | None) -> list[str]:
    benchmarks = book.settings.enabled_benchmarks
    return [n for n in benchmarks if program and book.assignment.timed_program(n) == program]
