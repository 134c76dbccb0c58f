"""Whom each row of an LMS's sheet stands for. The run may know them by other ids."""

from collections import Counter
from dataclasses import dataclass

from grader.classroom.lms.exports.forms import Form
from grader.classroom.register import Upload
from grader.classroom.roster import Roster
from grader.classroom.senders import bears_name_of
from grader.classroom.sheets.lms import Lms, student_rows
from grader.classroom.sheets.table import SheetRow
from grader.classroom.student import Student
from grader.classroom.students import STEADY_IDS, Students
from grader.model.people import Directory, Person, safe_id


@dataclass(frozen=True)
class MatchedRow:
    row: SheetRow
    person: Person
    """As the sheet has them."""
    students: list[str]
    """There are several in the row of a Sakai group, and none for someone who is new."""
    grade: str
    """What the LMS holds now."""

    @property
    def label(self) -> str:
        return ", ".join(self.students) or self.person.id


def lines_of(form: Form, roster: Roster, students: Students) -> list[MatchedRow]:
    """Match the sheet's rows to students: by id first, and then by name among those who
    are left.
    """
    sheet, lms = form.sheet, form.grades.lms
    people, namesakes = {each.id: each for each in roster.people}, Directory(roster.people)
    rows = [(r, people.get(safe_id(key)) or Person(id=key)) for key, r in student_rows(sheet, lms)]
    found = {person.id: _by_id(person, lms, students) for _, person in rows}
    claims = Counter(id for ids in found.values() for id in ids)
    for person in (each for each in roster.people if not found[each.id]):
        named = students.named(person.name)
        if len(named) == len(namesakes.by_name(person.name)) == 1 and not claims[named[0]]:
            found[person.id] = named * (not _has_other_ids(students.by_id[named[0]], person, lms))
    # A student who matches two rows gets neither, which stops the export.
    return [
        MatchedRow(row, p, [id for id in found[p.id] if claims[id] <= 1], row[form.column])
        for row, p in rows
    ]


def _by_id(person: Person, lms: Lms, students: Students) -> list[str]:
    """Match a row by id.

    A bare number may be another system's or a team's, so it needs more evidence.
    """
    if not person.name and lms == "sakai":
        return students.matching(person.id)

    def is_theirs(upload: Upload) -> bool:
        named = bears_name_of(upload, person) or students.is_blind(upload)
        return (upload.layout, upload.key) == (lms, person.id) and (named or lms != "moodle")

    def is_confirmed(student: Student) -> bool:
        named = person.may_be_called(student.person.name, if_nameless=lms != "moodle")
        return named or any(map(is_theirs, student.uploads))

    for id in sorted((person.id, *person.aliases), key=lambda id: id.isdigit() and lms == "moodle"):
        found = students.matching(id)
        if len(found) == 1 and (not id.isdigit() or is_confirmed(students.by_id[found[0]])):
            return found
    return []


def _has_other_ids(student: Student, person: Person, lms: Lms) -> bool:
    """Return whether their ids show two people of one name.

    Moodle's and Brightspace's numbers do not count, since they change.
    """
    addressed = (any("@" in id for id in (p.id, *p.aliases)) for p in (student.person, person))
    has_ids = lms in STEADY_IDS and any(upload.layout == lms for upload in student.uploads)
    return all(addressed) or has_ids
