"""One student's line in the class: small enough to keep for all, unlike their record."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from grader.classroom.student import Student
from grader.classroom.summary import findings_in_brief, ratios_in_brief
from grader.model.course import AssignmentSettings
from grader.model.results import LateDays, Record, Score
from grader.model.scoring.lateness import free_days_after
from grader.model.scoring.points import total_without_work
from grader.util.text import listed, number

Status = Literal["graded", "ungraded", "missing", "excused"]
NeedKind = Literal[
    "flag", "ungraded", "roster", "repair", "fix", "race", "noise", "hardware", "pending", "recheck"
]
NOT_DOWNLOADED = "the LMS's sheet shows a hand-in, but no download holds it"
# These keep a grade from being exported.
UNSETTLING: tuple[NeedKind, ...] = ("flag", "ungraded", "race", "noise", "hardware", "pending")


class Need(NamedTuple):
    """Something for a person to look at."""

    kind: NeedKind
    title: str
    detail: str = ""


@dataclass(frozen=True)
class StudentRow:
    student: str
    name: str
    status: Status
    total: Score
    needs: list[Need]
    marker: str = ""
    sections: dict[str, Score] = field(default_factory=dict)
    days_late: int | None = 0
    """None while a time of hand-in is unknown."""
    failed: dict[str, str] = field(default_factory=dict)
    """The titles of the checks that failed, by their id."""
    findings: str = ""
    first_findings: str = ""
    ratios: str = ""
    timed_on: frozenset[str] = frozenset()
    """The hardware behind its performance score, unless a person has given that."""
    late_days: LateDays | None = None

    @property
    def unsettled(self) -> list[Need]:
        return [need for need in self.needs if need.kind in UNSETTLING]


Rows = dict[str, StudentRow]
"""By student."""


def rows_of(
    students: Mapping[str, Student],
    records: Iterable[tuple[str, Record]],
    settings: AssignmentSettings,
) -> Rows:
    rows = {id: row_of(students[id], each, settings) for id, each in records if id in students}
    everyone = {id: rows.get(id) or row_of(each, None, settings) for id, each in students.items()}
    return with_hardware_needs(everyone)


def row_of(student: Student, record: Record | None, settings: AssignmentSettings) -> StudentRow:
    row = _row_of(student, record, settings)
    if not student.free_days:
        return row
    return replace(row, late_days=free_days_after(student.standing, settings.deadline))


def _row_of(student: Student, record: Record | None, settings: AssignmentSettings) -> StudentRow:
    standing, name = student.standing, student.person.name
    total, needs = total_without_work(settings, standing), list(_roster_needs(student))
    marker = next((mark.text for mark in standing.of_kind("marker").values()), "")
    if standing.of_kind("excused"):
        return StudentRow(student.id, name, "excused", total.model_copy(update={"score": None}), [])
    if not (student.uploads or record):
        title = NOT_DOWNLOADED if student.person.handed_in else "missing"
        needs += [Need("roster", title)] * (total.score is None)
        return StudentRow(student.id, name, "missing", total, needs)
    if not (record and record.checks and student.is_graded_by(record)):
        fault = findings_in_brief(record) if record and record.fault else ""
        override = standing.of_kind("override").get("total")
        if not override or override.subject != standing.last_code:
            needs.append(Need("ungraded", "not graded yet", fault))
        return StudentRow(
            student.id, name, "ungraded", total, needs, marker, findings=fault, first_findings=fault
        )
    overridden = record.total.set_by or record.sections["performance"].set_by
    days_late = record.lateness.days if record.lateness else 0
    return StudentRow(
        student.id,
        name,
        "graded",
        record.total,
        [*needs, *_needs(student, record)],
        marker,
        record.sections,
        None if any(flag.reason == "late" for flag in record.undecided) else days_late,
        {check.id: check.title for check in record.failed},
        findings_in_brief(record, most=len(record.checks)),
        findings_in_brief(record, most=1),
        ratios_in_brief(record),
        frozenset(() if overridden else (machine.hardware for machine in record.timed_on)),
    )


def with_hardware_needs(rows: Rows) -> Rows:
    """Point out students who were timed on other hardware than the class, since ratios differ."""
    timed = [(name, row) for row in rows.values() for name in row.timed_on]
    every = Counter(name for name, _ in timed)
    final = Counter(name for name, row in timed if row.sections["performance"].state == "final")
    usual = max(sorted(every), key=lambda name: (final[name], every[name]), default="")

    def judged(row: StudentRow) -> StudentRow:
        needs = [need for need in row.needs if need.kind != "hardware"]
        for other in sorted(row.timed_on - {usual}):
            needs.append(Need("hardware", f"timed on {other}", f"the class was timed on {usual}"))
        return row if needs == row.needs else replace(row, needs=needs)

    return {id: judged(row) for id, row in rows.items()}


def _roster_needs(student: Student) -> Iterator[Need]:
    if not student.person.enrolled:
        rivals = f"it could be {listed(student.could_be)}" if student.could_be else ""
        yield Need("roster", "not on the roster", rivals)
    if student.matched_by_name:
        yield Need("roster", "matched by name, not by id")


def _needs(student: Student, record: Record) -> Iterator[Need]:
    for flag in record.undecided:
        yield Need(
            "flag", f"{flag.id}: {flag.reason}" if flag.id != flag.reason else flag.id, flag.message
        )
    if fix := record.suggested_fix:
        where = listed([f"{place.file}:{place.line}" for place in fix.places])
        worth = f"correctness {number(fix.correctness or 0)} before any deduction"
        yield Need("fix", "a fix was found", f"{where}, {worth}")
    for name in dict.fromkeys(repair.id for repair in record.repairs):
        yield Need("repair", name)
    if record.fault:
        yield Need("recheck", "the grader failed", findings_in_brief(record))
    for name, score in record.sections.items():
        if score.state != "final" and not record.total.set_by:
            unsettled: NeedKind = "race" if name == "correctness" else "noise"
            kind: NeedKind = "pending" if score.state == "pending" else unsettled
            yield Need(kind, f"{name} is {score.state}", score.why or "")
    if student.was_marked_before_last_upload:
        yield Need("recheck", "documentation was marked before the last upload")
