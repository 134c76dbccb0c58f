"""Storing a batch's findings as they arrive, while other commands go on changing the run."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from grader.actions.runs.updating import Outcome, preview, write_class, write_result
from grader.batch.keeping import with_earlier
from grader.classroom.gradebook import Gradebook
from grader.classroom.rows import Rows, row_of
from grader.classroom.student import Student
from grader.intake import HandIn
from grader.model.results import Findings, Record
from grader.model.scoring import score

# While a batch is graded, the sheet and the class's page take at most this share of the time.
PUBLISHING_SHARE = 0.02


class Recorder:
    """Stores each result under the run's lock, scored with the marks and course of that moment."""

    def __init__(self, book: Gradebook, start: Outcome) -> None:
        self.book, self._before = book, start.before
        self.faults: dict[str, str] = {}
        """By student, what has gone wrong with the grader."""
        self.graded_anew: set[str] = set()
        self._rows: Rows | None = dict(start.after)
        """None once another command has made them stale."""
        self._publish_after = 0.0

    @contextmanager
    def latest(self) -> Iterator[Gradebook]:
        with self.book.folder.locked():
            if self.book.catch_up():
                self._rows = None
            yield self.book

    def earlier(self, hand_in: HandIn) -> Findings | None:
        found = filter(None, map(self.book.folder.record, [hand_in.student, *hand_in.teammates]))
        record = next(found, None)
        return record and record.model_copy(update={"student": hand_in.student})

    def store(self, hand_in: HandIn, findings: Findings) -> Record:
        with self.latest() as book:
            records = {each.id: self._give(each, findings) for each in self._owners(hand_in)}
        if time.monotonic() >= self._publish_after:
            self.publish()
        own = None if findings.fault else records.get(hand_in.student)
        return own or score(findings, book.course)

    def publish(self) -> Outcome:
        """Writes the grade sheet and the class's page."""
        with self.latest() as book:
            started = time.monotonic()
            self._rows = self._rows or preview(book)
            outcome = write_class(book, self._before, self._rows)
        self._publish_after = started + (time.monotonic() - started) / PUBLISHING_SHARE
        return outcome

    def _owners(self, hand_in: HandIn) -> list[Student]:
        """Return who owns the hand-in now.

        A TA may have reassigned it, and a patched one has no owner.
        """
        if not (version := hand_in.preparation.version):
            return [self.book.admit(hand_in.student)]
        students = self.book.students.by_id
        owner = students.get(hand_in.student)
        if not (owner and owner.version == version):
            owner = next((each for each in students.values() if each.version == version), None)
        return [students[id] for id in owner.group] if owner else []

    def _give(self, student: Student, findings: Findings) -> Record:
        book, stored = self.book, self.book.folder.record(student.id)
        kept = with_earlier(findings, stored, book.settings.enabled_benchmarks)
        record = student.scored(kept, book.course)
        is_due = record != stored or not book.folder.has_pages(student.id)
        if is_due and student.is_graded_by(record):
            write_result(book, student, record)
        if self._rows:
            self._rows[student.id] = row_of(student, record, book.settings)
        if findings.fault:
            self.faults[student.id] = findings.fault
        else:
            self.graded_anew.add(student.id)
        return record
