"""A run that stays open, for a front end that is asked many small things.

It holds nothing that the run folder lacks. Each use takes the run's lock and first catches up with
what other commands have written. Marks are saved at once, and only what follows from them waits.
"""

import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from grader.actions.runs.updating import Outcome, pass_on_results, write_class, write_if_changed
from grader.classroom.gradebook import open_gradebook
from grader.classroom.rows import Rows, row_of, with_hardware_needs
from grader.classroom.student import Student
from grader.model.marks import Mark
from grader.model.results import Record
from grader.reports.causes import Bug, bugs_of
from grader.store.locks import is_being_graded

# The results and pages of more students than this are written a few at a time, by `publish`.
WRITTEN_AT_ONCE = 5


class LiveRun:
    def __init__(self, path: Path) -> None:
        self.path, self._lock = path, threading.RLock()
        self.rows: Rows = {}
        self.bugs: dict[str, Sequence[Bug]] = {}
        self._stamps: dict[str, object] = {}
        self._standings: dict[str, object] = {}
        self._unwritten: set[str] = set()
        self._is_published = False
        with open_gradebook(path, writing=False) as (self.book, _):
            self._catch_up(anew=True)

    @property
    def is_being_graded(self) -> bool:
        return is_being_graded(self.path)

    @contextmanager
    def reading(self) -> Iterator[Self]:
        with self._lock, self.book.folder.locked(writing=False):
            self._catch_up()
            yield self

    @contextmanager
    def writing(self) -> Iterator[Self]:
        with self._lock, self.book.folder.locked():
            self._catch_up()
            yield self

    def record(self, student: Student) -> Record | None:
        """Return the result of the student's current uploads, scored with their current marks."""
        stored = self.book.current(student)
        return stored and student.scored(stored, self.book.course)

    def commit(self, marks: Sequence[Mark]) -> Outcome:
        """Save the marks to disk. Call this only inside `writing`."""
        before, students = self.rows, self.book.students
        try:
            concerned = self.book.add_marks(marks)
            self.book.save()
        except BaseException:
            self.book.forget()
            raise
        if self.book.students is not students:  # a hand-in has changed hands
            pass_on_results(self.book)
            self._catch_up(anew=True)
        else:
            self._update(concerned)
        self._write(concerned if len(concerned) <= WRITTEN_AT_ONCE else ())
        return Outcome(before, self.rows, {})

    def publish(self) -> bool:
        """Write some of the results and pages that are waiting, and return whether all
        are written.
        """
        if self._is_published:
            return True
        with self.writing():
            if self._unwritten:
                self._write(sorted(self._unwritten)[:WRITTEN_AT_ONCE])
            else:
                write_class(self.book, self.rows, self.rows)
                self._is_published = True
            return self._is_published

    def _catch_up(self, anew: bool = False) -> None:
        book, stamps = self.book, self.book.folder.result_stamps()
        if is_other_class := anew | book.catch_up():
            standings = {id: self._standing(each) for id, each in book.students.by_id.items()}
            due = {id for id, each in standings.items() if each != self._standings.get(id)}
            self._standings = {id: self._standings.get(id) for id in standings}
            self.bugs = {id: bugs for id, bugs in self.bugs.items() if id in standings}
        else:
            due = set()
        if stamps != self._stamps:
            due |= {id for id in stamps | self._stamps if stamps.get(id) != self._stamps.get(id)}
        self._stamps = stamps
        if due or is_other_class:
            self._update(due)

    def _standing(self, student: Student) -> object:
        """Return what a student's row depends on besides their result, to tell when it is stale."""
        register = self.book.register
        course = register.course_text, register.course_defaults
        person = student.person, student.matched_by_name, student.could_be
        return course, person, student.version, len(student.history), student.standing

    def _update(self, ids: Iterable[str]) -> None:
        book, rows = self.book, dict(self.rows)
        for student in filter(None, map(book.students.by_id.get, ids)):
            stored = book.folder.record(student.id)
            record = stored and student.scored(stored, book.course)
            row = row_of(student, record, book.settings)
            self._is_published &= row == rows.get(student.id) and record == stored
            rows[student.id], self._standings[student.id] = row, self._standing(student)
            is_current = student.is_graded_by(record)
            self.bugs[student.id] = bugs_of(record) if record and is_current else ()
            if record and (record != stored or is_current != book.folder.has_pages(student.id)):
                self._unwritten.add(student.id)
                self._is_published = False
        self.rows = with_hardware_needs({id: rows[id] for id in book.students.by_id})

    def _write(self, ids: Iterable[str]) -> None:
        for id in ids:
            if student := self.book.students.by_id.get(id):
                write_if_changed(self.book, student)
            self._unwritten.discard(id)
