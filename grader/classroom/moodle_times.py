"""What a run's Moodle worksheets say of each upload. The downloads themselves hold no times."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.classroom.register import EntryTimes, Upload, Worksheet
from grader.classroom.sheets.worksheet import WorksheetEntry
from grader.model.people import Directory, participant


@dataclass
class Account:
    time: datetime | None
    draft: str = ""
    """Moodle's words for its state, if that is not `submitted`."""
    moved_later: bool = False
    """A worksheet that came without a download gave it a later time than it had."""

    @property
    def is_settled(self) -> bool:
        return bool(self.time and not self.draft)


class Worksheets:
    def __init__(self, sheets: Sequence[Worksheet], directory: Directory) -> None:
        self._directory = directory
        self._rows: dict[str, list[tuple[Worksheet, WorksheetEntry, EntryTimes]]] = {}
        for sheet in sheets:
            for entry in sheet.entries:
                reading = (sheet.readings or {}).get(entry.participant, EntryTimes())
                for id in directory.by_id(participant(entry.participant)):
                    self._rows.setdefault(id, []).append((sheet, entry, reading))

    def accounts(self, student: str, uploads: Sequence[Upload]) -> dict[str, Account]:
        """Return what the worksheets say of each of the student's uploads, ignoring
        repeated times.
        """
        found = {upload.id: Account(upload.submitted) for upload in uploads}
        first_seen: dict[object, str] = {u.submitted: u.id for u in uploads if u.submitted}
        for upload, sheet, entry, reading in self._about(student, uploads):
            known, time = found[upload.id], reading.submitted
            signs = list(filter(None, (entry.shown, time, *entry.times)))
            seen_with = {first_seen[each] for each in signs if each in first_seen}
            first_seen = dict.fromkeys(signs, upload.id) | first_seen
            later = bool(time and known.time and time.timestamp() > known.time.timestamp())
            # Reopening an attempt changes its time too, as does sending the same files again.
            resent = later and sheet.source not in ("", upload.source)
            spared = (
                not entry.is_submitted or resent or (seen_with and known.time != upload.submitted)
            )
            if signs and seen_with <= {upload.id} and not (known.is_settled and spared):
                moved = known.is_settled and later and not sheet.source and not seen_with
                found[upload.id] = Account(time, entry.state * (not entry.is_submitted), moved)
        return found

    def own_dues(self, student: str, uploads: Sequence[Upload]) -> dict[str, datetime]:
        """Return each upload's own due date.

        The latest counts, so an old sheet takes no extension back.
        """
        dues = [(r.due, upload.id) for upload, _, _, r in self._about(student, uploads) if r.due]
        return {id: due for due, id in sorted(dues)}

    def _about(
        self, student: str, uploads: Collection[Upload]
    ) -> Iterator[tuple[Upload, Worksheet, WorksheetEntry, EntryTimes]]:
        """A row is about the upload that the newest download held when its sheet was given."""
        for sheet, entry, reading in self._rows.get(student, []):
            # Each of Moodle's assignments has its own numbers for the students.
            held = [
                (batch, at, upload)
                for at, upload in enumerate(uploads)
                if upload.layout == "moodle"
                if upload.key == entry.participant or not self._is_own_number(student, upload)
                for batch in upload.batches
                if batch <= sheet.batch
            ]
            if held:
                yield max(held, key=lambda each: each[:2])[2], sheet, entry, reading

    def _is_own_number(self, student: str, upload: Upload) -> bool:
        return student in self._directory.by_id(participant(upload.key))
