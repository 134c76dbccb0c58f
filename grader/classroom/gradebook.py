"""A run's class as it is stored: the register, the marks and the course."""

from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.assignments import load_assignment
from grader.assignments.base import Assignment
from grader.assignments.settings import validate
from grader.classroom import integrity
from grader.classroom.assembling import Assembler
from grader.classroom.collecting import collected
from grader.classroom.course_file import own_course, pinned, reread
from grader.classroom.lms.downloads import Download
from grader.classroom.marking import Marker
from grader.classroom.migration import migrated
from grader.classroom.moodle_clock import with_readings
from grader.classroom.register import MarkLog, Register, Term
from grader.classroom.roster import Roster, enrolled, with_worksheet
from grader.classroom.rows import Rows, rows_of
from grader.classroom.student import Student
from grader.classroom.students import Students
from grader.model.course import AssignmentSettings, Course
from grader.model.marks import Mark
from grader.model.results import Record
from grader.store.run_folder import CLASS_FILE, MARKS_FILE, RunFolder, holds_a_run, no_run
from grader.util.errors import UsageError


class Gradebook:
    """Use it under the run's lock. After letting go of that, begin with `catch_up`."""

    register: Register
    log: MarkLog
    course: Course

    def __init__(self, folder: RunFolder, course: Course | None, assignment: str | None) -> None:
        """Open the class. If no course is given, the run's own is used, from any working folder."""
        self.folder, self.path = folder, folder.path
        self._load(course, assignment)

    @property
    def settings(self) -> AssignmentSettings:
        return self.course.assignments[self.register.assignment]

    @property
    def assembler(self) -> Assembler:
        return Assembler(self.path, self.assignment, self.course.hand_ins)

    @property
    def assignment(self) -> Assignment[Any]:
        return load_assignment(self.register.assignment, self.course.path)

    def records(self) -> Iterator[tuple[str, Record]]:
        """Yield the results as they were last written, whatever has changed since."""
        return ((id, each) for id in self.students.by_id if (each := self.folder.record(id)))

    def current(self, student: Student) -> Record | None:
        record = self.folder.record(student.id)
        return record if student.is_graded_by(record) else None

    def marker(self, student: Student, author: str, reason: str) -> Marker:
        record = self.folder.record(student.id)
        return Marker(self.settings, student, author, reason, record.inapplicable if record else ())

    def require_results(self, to_be_graded: Iterable[Student] = ()) -> None:
        others = self.students.by_id.keys() - {each.id for each in to_be_graded}
        integrity.require_results(self.path, filter(self.folder.lacks_its_result, others))

    def collect(
        self, download: Download, roster: Roster | None, layout: str | None
    ) -> tuple[str, int]:
        """Copy a download into the run. Return its layout, and how many uploads are new."""
        # A download can bring back a copy that is gone, but it replaces none that has changed.
        present = [each for each in self.register.uploads if integrity.has_copy(self.path, each)]
        integrity.require_uploads(self.path, present)
        known, limits = {upload.id for upload in self.register.uploads}, self.course.hand_ins
        register, layout = collected(self.register, download, roster, layout, self.path, limits)
        sound = {upload.path for upload in present}
        integrity.require_uploads(self.path, (u for u in register.uploads if u.path not in sound))
        self._take(register)
        return layout, sum(upload.id not in known for upload in register.uploads)

    def enrol(self, roster: Roster) -> None:
        self._take(with_worksheet(enrolled(self.register, roster, whole_class=True), roster))

    def reread_course(self, config: Path | None) -> None:
        self.course = reread(self.course, config)
        validate(self.course)
        self._take(self.register)

    def join_term(self, term: Term) -> None:
        self._take(self.register.model_copy(update={"term": term}))

    def note_timed(self) -> None:
        self.register = self.register.model_copy(update={"timed": True})

    def add_marks(self, marks: Iterable[Mark]) -> Collection[str]:
        """Add the marks as one change, and return the students whom it may affect."""
        marks = [mark.model_copy(update={"change": len(self.log.marks)}) for mark in marks]
        self.log = self.log.model_copy(update={"marks": [*self.log.marks, *marks]})
        if not any(mark.kind in ("owner", "ignore") for mark in marks):
            return self.students.attach(marks)
        self._find_students()
        return self.students.by_id

    def admit(self, id: str) -> Student:
        """Add a student who gets a result without an upload, as with `check --out`."""
        self._find_students(id)
        return self.students.find(id)

    def save(self) -> None:
        """Write the class to disk. Until then, every change is in memory only."""
        self.register = self.register.model_copy(update=pinned(self.course, self.path))
        self.folder.restrict(self.folder.access)
        self.folder.write(MARKS_FILE, self.log)
        self.folder.write(CLASS_FILE, self.register)
        self._seen, self._saved_marks = self._stored_bytes(), len(self.log.marks)

    def catch_up(self) -> bool:
        """Read what other commands have saved meanwhile, and return whether there was anything."""
        if changed := self._stored_bytes() != self._seen:
            known = self._saved_marks
            self._load(None, None)
            if len(self.log.marks) < known:
                self._seen, self._saved_marks = [], known
                raise integrity.older_log(self.path)
        return changed

    def forget(self) -> None:
        """Drop changes that could not be saved. The next `catch_up` reads everything again."""
        self._seen = []

    def _load(self, course: Course | None, assignment: str | None) -> None:
        register, self.log = integrity.stored_parts(self.folder)
        own = register.assignment if register else self.folder.assignment() or assignment
        if assignment not in (None, own):
            raise UsageError(f"{self.path} holds a run of {own}. Choose another folder.")
        if register:
            register = migrated(register, (record for _, record in self.folder.records()))
            self.course = course or own_course(register, self.path)
        elif course and assignment:
            register = Register.model_validate({"assignment": own, **pinned(course, self.path)})
            self.course = course
        else:
            raise no_run(self.path)
        self.register, self._seen = register, self._stored_bytes()
        self._saved_marks = len(self.log.marks)
        self._find_students()

    def _stored_bytes(self) -> list[bytes | None]:
        """Read the files whole, since a network file system caches their sizes and times."""
        return [self.folder.content(name) for name in (CLASS_FILE, MARKS_FILE)]

    def _take(self, register: Register) -> None:
        sheets = with_readings(register.worksheets, self.settings.deadline)
        self.register = register.model_copy(update={"worksheets": sheets})
        self._find_students()

    def _find_students(self, *admitted: str) -> None:
        self.students = Students(self.register, self.log.marks, admitted)
        others = self.folder.records(without=self.students.with_uploads)
        if checked := [record.student for _, record in others if not record.preparation.version]:
            self.students = Students(self.register, self.log.marks, [*admitted, *checked])


@contextmanager
def open_gradebook(
    path: Path,
    course: Course | None = None,
    assignment: str | None = None,
    *,
    writing: bool = True,
    whole: bool = True,
) -> Iterator[tuple[Gradebook, Rows]]:
    """Holds the run's lock, and gives the class with its grades as they were last written.

    Only with an assignment may the run be new. Unless `whole`, uploads and results may be lost:
    a command that grades can restore them, and so checks for them itself.
    """
    if not (assignment or holds_a_run(path)):
        raise no_run(path)
    folder = RunFolder(path)
    with folder.locked(writing, tidy=True):
        book = Gradebook(folder, course, assignment)
        records = integrity.checked_against(book.log, path, folder.records())
        rows = rows_of(book.students.by_id, records, book.settings)
        if whole:
            integrity.require_uploads(path, book.register.uploads)
            book.require_results()
        yield book, rows
