"""One student, with their uploads and the marks that concern them."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from grader.classroom.moodle_times import Account
from grader.classroom.register import Upload
from grader.model.course import Course
from grader.model.marks import EDITS, Mark
from grader.model.people import Person
from grader.model.results import Findings, Flag, LateDays, Record
from grader.model.scoring import score
from grader.model.scoring.standing import Arrival, Standing
from grader.util.text import listed

UNKNOWN_TIME = {
    "canvas": "Canvas says that it is late, but not by how much.",
    "moodle": "No worksheet gives it a time that agrees with its status and the deadline.",
}


@dataclass
class Student:
    person: Person
    uploads: list[Upload] = field(default_factory=list)
    accounts: dict[str, Account] = field(default_factory=dict)
    """When and how each upload was handed in."""
    own_dues: dict[str, datetime] = field(default_factory=dict)
    """For each upload, any due date that the LMS has given this student alone."""
    marks: list[Mark] = field(default_factory=list)
    """The marks in force, including those that the group shares."""
    history: list[Mark] = field(default_factory=list)
    """All marks, including those that have been replaced or withdrawn."""
    group: list[str] = field(default_factory=list)
    """All students who have exactly these uploads, including this one."""
    matched_by_name: bool = False
    could_be: Sequence[str] = ()
    """For a hand-in that fits several groups, their names."""
    return_to: str | None = None
    """The folder in which the LMS takes feedback."""
    is_own: bool = True
    """Whether nobody else sees that folder."""
    free_days: LateDays | None = None

    @property
    def id(self) -> str:
        return self.person.id

    @property
    def edits(self) -> list[Mark]:
        return [mark for mark in self.marks if mark.kind in EDITS]

    @property
    def version(self) -> str:
        """Return a value that changes whenever the files to be graded change."""
        parts = [u.id for u in self.uploads], [(m.target, m.text, m.items) for m in self.edits]
        return hashlib.sha256(repr(parts).encode()).hexdigest()[:12] if self.uploads else ""

    @property
    def was_marked_before_last_upload(self) -> bool:
        marked = {mark.subject for mark in self.marks if mark.kind == "documentation"}
        return bool(marked and self.uploads) and self.uploads[-1].id not in marked

    @property
    def standing(self) -> Standing:
        arrivals, known = [], set[str]()
        for upload in self.uploads:
            doubt = UNKNOWN_TIME.get(upload.layout, "Its download does not tell when it came.")
            vouched = upload.taken_as_on_time or (upload.layout == "canvas" and not upload.late)
            arrivals.append(
                Arrival(
                    upload.id,
                    self.accounts[upload.id].time,
                    doubt="" if vouched else doubt,
                    has_code=not known.issuperset(upload.code),
                    own_due=self.own_dues.get(upload.id),
                )
            )
            known.update(upload.code)
        return Standing(self.person.name, self.marks, arrivals, list(self._flags()), self.free_days)

    def is_graded_by(self, record: Record | None) -> bool:
        """Return whether the record is for the student's current uploads and edits."""
        return record is not None and record.preparation.version == self.version

    def scored(self, findings: Findings, course: Course) -> Record:
        return score(findings.model_copy(update={"student": self.id}), course, self.standing)

    def _flags(self) -> Iterator[Flag]:
        for upload in self.uploads[-1:]:
            account, found = self.accounts[upload.id], {}
            if upload.rivals and not any(mark.kind == "keep" for mark in self.marks):
                rivals = listed(upload.rivals)
                found["duplicate"] = f"The batch has {rivals}. They were graded as one."
            if account.draft:
                found["draft"] = f"It may never have been handed in. Moodle says: {account.draft}"
            elif upload.draft:
                found["draft"] = "It may never have been handed in. Sakai gives it no time."
            if account.moved_later:
                found["sent_again"] = "Moodle now shows a later time, and may hold newer work."
            for reason, message in found.items():
                yield Flag(id=reason, reason=reason, message=message, subject=upload.id)
