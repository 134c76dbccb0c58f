"""A run folder in use: it keeps results, feedback, sheet and pages in step with the marks."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from grader.assignments import load_assignment
from grader.batch.orders import Order, open_orders
from grader.batch.run_folder import CLASS_FILE, MARKS_FILE, RUN_FILE, RunFolder
from grader.course import AssignmentSettings, Course, load_course, parse_course
from grader.downloads import Download
from grader.errors import UsageError
from grader.gradebook.assembling import Assembler, location
from grader.gradebook.collecting import collected
from grader.gradebook.course_file import followed, origin_of
from grader.gradebook.marking import Marker
from grader.gradebook.register import MarkLog, Register
from grader.gradebook.roster import Roster, enrolled, with_times
from grader.gradebook.rows import Row, is_current, row_of, with_hardware_needs
from grader.gradebook.students import Student, Students
from grader.intake import HandIn
from grader.marks import Mark
from grader.reports.html import class_page, student_page
from grader.reports.sheet import grade_sheet
from grader.results import Findings, Record
from grader.scoring import score

# While a batch is graded, the sheet and the class's page take at most this share of the time.
PUBLISHING_SHARE = 0.02
UNCOLLECTED = "has work on the cluster, which `grader jobs` shows how to collect"


class Gradebook:
    def __init__(self, folder: RunFolder, course: Course | None, assignment: str | None) -> None:
        """Without a course, the run's own copy counts, wherever the command is given."""
        self.folder, self.path = folder, folder.path
        register = folder.read(CLASS_FILE, Register)
        own = register.assignment if register else folder.assignment() or assignment
        if own is None:
            raise UsageError(f"{self.path} holds no run. `grader grade` makes one.")
        if assignment not in (None, own):
            raise UsageError(f"{self.path} holds a run of {own}. Choose another folder.")
        if register is None:
            self.course = course or load_course()
            origin = origin_of(self.course, self.path)
            register = Register.model_validate({"assignment": own, **origin})
        else:
            register = followed(register, self.path)
            self.course = course or parse_course(register.course_text, Path(register.course))
        self.register = register
        self.log = folder.read(MARKS_FILE, MarkLog) or MarkLog()
        self.rows: dict[str, Row] = {}
        self._loose: set[str] = set()
        self._publish_after = 0.0
        self._bind()

    @classmethod
    @contextmanager
    def open(
        cls, path: Path, course: Course | None = None, assignment: str | None = None
    ) -> Iterator[Self]:
        """Only with an assignment may it be new."""
        if not assignment and not path.joinpath(RUN_FILE).exists():
            raise UsageError(f"{path} holds no run. `grader grade` makes one.")
        with RunFolder.open(path) as folder:
            yield cls(folder, course, assignment)

    @property
    def settings(self) -> AssignmentSettings:
        return self.course.assignments[self.register.assignment]

    @property
    def assembler(self) -> Assembler:
        return Assembler(self.path, load_assignment(self.register.assignment), self.course.hand_ins)

    def stored_rows(self) -> dict[str, Row]:
        """The grades as they were last written, whatever has changed since."""
        for id in self.folder.graded() - self.students.by_id.keys():
            if (record := self.folder.record(id)) and not record.preparation.version:
                self._loose.add(id)
        if self._loose:
            self._bind()
        self.rows = {
            id: row_of(student, self.folder.record(id), self.settings)
            for id, student in self.students.by_id.items()
        }
        self.rows = with_hardware_needs(self.rows)
        return dict(self.rows)

    def collect(
        self, download: Download, roster: Roster | None, layout: str | None
    ) -> tuple[str, int]:
        """The layout, and how many uploads are new."""
        known, limits = {upload.id for upload in self.register.uploads}, self.course.hand_ins
        register, layout = collected(self.register, download, roster, layout, self.path, limits)
        self._save(register)
        return layout, sum(upload.id not in known for upload in register.uploads)

    def enrol(self, roster: Roster) -> None:
        """It is stored with the next refresh."""
        uploads = with_times(self.register.uploads, roster)
        register = enrolled(self.register, roster, whole_class=True)
        self.register = register.model_copy(update={"uploads": uploads})
        self._bind()

    def record_marks(self, marks: Iterable[Mark]) -> None:
        self.log = MarkLog(marks=[*self.log.marks, *marks])
        self.folder.write(MARKS_FILE, self.log)
        self._bind()

    def marker(self, student: Student, author: str, reason: str) -> Marker:
        record = self.folder.record(student.id)
        return Marker(self.settings, student, author, reason, record.inapplicable if record else ())

    def preview(self) -> dict[str, Row]:
        """What `refresh` would give."""
        records = ((each, self.folder.record(id)) for id, each in self.students.by_id.items())
        return {s.id: row_of(s, r and self._scored(r, s), self.settings) for s, r in records}

    def refresh(self, all_pages: bool = False) -> None:
        """Scores everyone again, so that one sheet never mixes two sets of weights."""
        self._save(self.register.model_copy(update=origin_of(self.course, self.path)))
        self._pass_on_results()
        self.rows = {}
        for id, student in self.students.by_id.items():
            stored = self.folder.record(id)
            record = stored and self._scored(stored, student)
            if not is_current(record, student):
                self.folder.remove_pages(id)
            elif record and (all_pages or record != stored or not self.folder.has_pages(id)):
                self._write(record, student)
            self.rows[id] = row_of(student, record, self.settings)
        self.publish()

    def hand_ins(self, students: Sequence[Student]) -> list[HandIn]:
        """One for each group."""
        leads = {each.group[0]: each for each in reversed(students) if each.uploads}
        return [self.assembler.hand_in(leads[id]) for id in sorted(leads)]

    def current(self, student: Student) -> Record | None:
        record = self.folder.record(student.id)
        return record if is_current(record, student) else None

    def earlier(self, hand_in: HandIn) -> Findings | None:
        found = filter(None, map(self.folder.record, [hand_in.student, *hand_in.teammates]))
        record = next(found, None)
        return record and record.model_copy(update={"student": hand_in.student})

    def store(self, hand_in: HandIn, findings: Findings) -> Record:
        if hand_in.student not in self.students.by_id:
            self._loose.add(hand_in.student)
            self._bind()
        for id in (*hand_in.teammates, hand_in.student):
            student = self.students.find(id)
            record = self._scored(findings, student)
            if record != self.folder.record(student.id) or not self.folder.has_pages(student.id):
                self._write(record, student)
            self.rows[student.id] = row_of(student, record, self.settings)
        if time.monotonic() >= self._publish_after:
            self.publish()
        return record

    def publish(self) -> None:
        started, self.rows = time.monotonic(), with_hardware_needs(self.rows)
        rows = [self.rows[id] for id in sorted(self.rows)]
        self.folder.write_text("grades.csv", grade_sheet(rows))
        self.folder.write_text(
            "report/index.html", class_page(self.register.assignment, rows, self.notices())
        )
        self._publish_after = started + (time.monotonic() - started) / PUBLISHING_SHARE

    def on_the_cluster(self) -> list[str]:
        """Those whose grade may change when its jobs are collected."""
        return self.concerned_by(open_orders(self.path))

    def concerned_by(self, orders: Iterable[Order]) -> list[str]:
        """An order names one member of each group."""
        leads = {id for order in orders for id in order.students}
        return [id for id, each in self.students.by_id.items() if leads & {id, *each.group}]

    def notices(self) -> dict[str, list[str]]:
        """What is amiss with the class as a whole, and whom or what it concerns."""
        untimed = [
            id
            for id, student in self.students.by_id.items()
            for corrected in [student.standing.of_kind("submitted")]
            if any(
                not (upload.submitted or upload.layout == "canvas" or upload.id in corrected)
                for upload in student.uploads
            )
        ]
        notices = {
            UNCOLLECTED: self.on_the_cluster(),
            "listed twice on the roster": self.register.listed_twice,
            "in the download, but part of no hand-in": self.register.strays,
            "counted as on time, since no time is known": untimed
            if self.settings.deadline.due
            else [],
        }
        return {title: names for title, names in notices.items() if names}

    def page(self, record: Record, student: Student) -> str:
        path = location(student, self.path) if student.uploads else Path(record.hand_in)
        stems = list(load_assignment(record.assignment).stems)
        return student_page(record, path, self.course.hand_ins, stems)

    def _scored(self, findings: Findings, student: Student) -> Record:
        own = findings.model_copy(update={"student": student.id})
        return score(own, self.course, student.standing)

    def _write(self, record: Record, student: Student) -> None:
        self.folder.write_record(record, self.page(record, student))

    def _save(self, register: Register) -> None:
        self.folder.write(CLASS_FILE, register)
        if register != self.register:
            self.register = register
            self._bind()

    def _bind(self) -> None:
        self.students = Students(self.register, self.log.marks, self._loose)

    def _pass_on_results(self) -> None:
        """Those whose hand-in has turned out to be someone else's."""
        graded, heirs = self.folder.graded(), dict[str, list[Student]]()
        for student in self.students.by_id.values():
            if student.uploads and student.id not in graded:
                heirs.setdefault(student.version, []).append(student)
        for id in graded - {id for id, each in self.students.by_id.items() if each.uploads}:
            if (record := self.folder.record(id)) and (version := record.preparation.version):
                for heir in heirs.pop(version, []):
                    self._write(self._scored(record, heir), heir)
                self.folder.remove_record(id)
