"""Copying a download's uploads into the run folder, which so outlives the download."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path

from grader.classroom.lms.canvas.pulled import Pulled
from grader.classroom.lms.downloads import Download, Parcel
from grader.classroom.lms.downloads.items import OnDisk
from grader.classroom.register import Register, Upload
from grader.classroom.roster import Roster, enrolled, merged, read_roster, with_worksheet
from grader.classroom.sheets.lms import read_class_sheet
from grader.intake import HandInError, read_submission
from grader.intake.archives import DAMAGE
from grader.intake.names import is_code
from grader.intake.submission import listing_hash
from grader.intake.unpack import Unpacker
from grader.model.course import HandInLimits
from grader.model.people import Directory, folded, safe_id
from grader.store.access import Access
from grader.store.files import write_folder
from grader.store.run_folder import HAND_INS
from grader.util.errors import MachineError, UsageError
from grader.util.text import one_line, squashed


def collected(
    register: Register,
    download: Download,
    roster: Roster | None,
    layout: str | None,
    run: Path,
    limits: HandInLimits,
) -> tuple[Register, str]:
    if roster:
        register = enrolled(register, roster, whole_class=True)
    known = Directory(register.people).known | {folded(p.group) for p in register.people if p.group}
    layout, found = download.sorted(known, layout)
    if found.sheet:
        sheet = read_class_sheet(found.sheet.name, found.sheet.content())
        register = enrolled(register, read_roster(sheet), whole_class=False)
    if found.pulled:
        register = _with_pull(register, found.pulled)
    members = {each.id: each for parcel in found.parcels for each in parcel.members}.values()
    guests = [each.model_copy(update={"enrolled": not register.has_roster}) for each in members]
    people = merged(register.people, guests, whole_class=False)

    batch = 1 + max((upload.batches[-1] for upload in register.uploads), default=0)
    source = one_line(str(download.path))
    common = {"layout": layout, "source": source, "batches": [batch]}
    parcels = sorted(found.parcels, key=lambda parcel: parcel.order)
    arrived = (_copied(each, common, run, limits) for each in parcels if each.files)
    uploads = _joined(register.uploads, list(filter(None, arrived)), _sent_anew(register, roster))
    strays = list(map(one_line, found.strays))
    register = register.model_copy(update={"people": people, "uploads": uploads, "strays": strays})
    return with_worksheet(register, roster, source * (layout == "moodle")), layout


def _with_pull(register: Register, pulled: Pulled) -> Register:
    if (known := register.canvas) and known.address != pulled.address:
        raise UsageError(f"This run's grades go to {known.name} in Canvas, and not {pulled.name}.")
    people = [each.person for each in pulled.students]
    roster = Roster(people, has_groups=any(each.group for each in people))
    return enrolled(register, roster, whole_class=False).model_copy(update={"canvas": pulled})


def _copied(
    parcel: Parcel, common: Mapping[str, object], run: Path, limits: HandInLimits
) -> Upload | None:
    """Copy one upload into the run. Return None for the empty folder of a missing student."""
    unpacker, files, refusal = Unpacker(limits), {}, None
    try:
        files = unpacker.collect(parcel.entries())
    except HandInError as error:
        refusal = error.failure
    except DAMAGE as error:  # the TA's download or disk is at fault, not the student
        where = "read" if isinstance(parcel.files[0][1], OnDisk) else "unpack"
        raise MachineError(f"Cannot {where} the hand-in of {parcel.key}: {error}") from None
    if not (files or refusal or unpacker.notes):
        return None
    sha256, key = listing_hash(files), safe_id(parcel.key)
    path = Path(HAND_INS, f"{key}-{sha256[:12]}")
    write_folder(run / path, files, Access.of(run))
    path /= next(iter(files)) if len(files) == 1 else ""
    try:
        inside = read_submission(run / path, limits).files
        code = [_short_hash(content) for name, content in inside.items() if is_code(name)]
    except HandInError:
        code = [sha256[:16]]
    identity = repr(
        (folded(key), sha256, refusal and refusal.message, parcel.order, parcel.submitted)
    )
    told = {
        name: getattr(parcel, name)
        for name in ("name", "submitted", "late", "draft", "order", "return_to")
    }
    return Upload.model_validate(
        {
            **common,
            **told,
            "id": _short_hash(identity.encode()),
            "key": key,
            "members": [each.id for each in parcel.members],
            "origin": one_line(parcel.files[0][1].name),
            "path": path.as_posix(),
            "sha256": None if refusal else sha256,
            "code": code,
            "rivals": list(map(one_line, parcel.rivals)),
            "notes": unpacker.notes,
            "refusal": refusal,
        }
    )


def _joined(earlier: list[Upload], arrived: list[Upload], sent_anew: set[str]) -> list[Upload]:
    by_key: dict[str, list[Upload]] = defaultdict(list)
    for upload in _not_renamed(earlier, arrived):
        by_key[folded(upload.key)].append(upload)
    for new in arrived:
        uploads = by_key[folded(new.key)]
        uploads[:] = _with(uploads, _told_apart(new, uploads, sent_anew))
    everyone = (upload for uploads in by_key.values() for upload in uploads)
    return sorted(everyone, key=lambda upload: upload.batches[0])


def _not_renamed(earlier: list[Upload], arrived: list[Upload]) -> Iterator[Upload]:
    """Drop earlier uploads that have arrived again under another name, as after a TA's
    renaming or a new roster.
    """
    keys, entries = (
        {folded(new.key) for new in arrived},
        {(new.source, new.origin) for new in arrived},
    )
    known = {upload.id for upload in earlier}
    contents = {(new.source, new.sha256) for new in arrived if new.id not in known}
    for old in earlier:
        reread = old.layout in ("plain", "canvas") and (old.source, old.origin) in entries
        renamed = old.layout == "plain" and (old.source, old.sha256) in contents
        if folded(old.key) in keys or not (reread or renamed):
            yield old


def _sent_anew(register: Register, roster: Roster | None) -> set[str]:
    """The numbers and groups for which a Moodle worksheet has a later time than all before it."""
    if not (roster and roster.worksheet):
        return set()
    earlier: dict[str, list[datetime]] = defaultdict(list)
    for entry in (each for sheet in register.worksheets for each in sheet.entries):
        earlier[entry.participant] += entry.times
    for upload in (each for each in register.uploads if each.layout == "moodle"):
        earlier[upload.key] += filter(None, [upload.submitted])
    later = {
        entry.participant
        for entry in roster.worksheet.entries
        if entry.times and all(max(entry.times) > each for each in earlier[entry.participant])
    }
    return {squashed(each.group) or each.id for each in roster.people if each.id in later}


def _told_apart(new: Upload, uploads: list[Upload], sent_anew: set[str]) -> Upload:
    """Use the worksheet's time to tell a student's return to an earlier version from an
    old download.
    """
    if new.layout != "moodle" or not uploads:
        return new
    if uploads[-1].sha256 == new.sha256:
        return new.model_copy(update={"id": uploads[-1].id})
    if {new.key, squashed(new.name)} & sent_anew and any(each.id == new.id for each in uploads):
        return new.model_copy(update={"id": _short_hash(f"{new.id} {new.batches}".encode())})
    return new


def _with(uploads: list[Upload], new: Upload) -> list[Upload]:
    """Add a new upload.

    A plain folder replaces what it held before, while an LMS's download adds.
    """
    if new.layout == "plain":
        uploads = [each for each in uploads if each.id == new.id or each.source != new.source]
    for at, old in enumerate(uploads):
        if old.id == new.id:
            moved = ("source", "origin") if new.layout == "plain" else ()
            seen = {name: getattr(new, name) for name in (*moved, "return_to", "members")}
            again = old.model_copy(update=seen | {"batches": old.batches + new.batches})
            return [*uploads[:at], again, *uploads[at + 1 :]]
    return [*uploads, new]


def _short_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
