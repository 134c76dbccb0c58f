"""Each student's page, as files or in the folders of the zip that an LMS takes back."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.gradebook import Gradebook
from grader.classroom.rows import Rows
from grader.classroom.sheets.lms import SAKAI_SHEET
from grader.classroom.student import Student
from grader.model.marks import PERSONAL, Mark
from grader.model.results import Record
from grader.model.scoring import score
from grader.model.scoring.standing import Standing

RETURNED_AS = "feedback.html"
TAKE_PAGES = ("canvas", "moodle", "sakai")
# Sakai takes any path with one of these for that record. It minds their case.
SAKAI_RECORDS = re.compile(r"comments|timestamp|feedbackText|_submissionText")
TEAM_NOTE = (
    "This page is for the whole team. Its total leaves out lateness and all that concerns one "
    "member alone, so your own grade may differ."
)
NO_FOLDER = "no page, since the LMS has no place in which just its owners would get it"
TEAM_ONLY = "only the team's page, without their personal marks"


@dataclass
class Pages:
    places: dict[str, tuple[Student, bool]] = field(default_factory=dict)
    """By its path, whose work a page shows and whether a whole team reads it."""
    unreached: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Who does not get their own page, by what they get."""

    def records(self, book: Gradebook) -> Iterator[tuple[str, Student, Record]]:
        """For each path, what its page shows."""
        for path, (student, is_shared) in self.places.items():
            if stored := book.folder.record(student.id):
                record = student.scored(stored, book.course)
                yield path, student, _for_team(book, record, student) if is_shared else record


def named_by_id(book: Gradebook, rows: Rows) -> Pages:
    return Pages({f"{each.id}.html": (each, False) for each in _graded(book, rows)})


def tidy(book: Gradebook, folder: Path, pages: Pages) -> dict[str, list[str]]:
    """Remove an earlier export's pages that may show work which is no longer that student's."""
    others = sorted(path for path in folder.glob("*.html") if path.name not in pages.places)
    outdated = [path for path in others if path.stem in book.students.by_id]
    for path in outdated:
        path.unlink()
    return {
        "removed, as they now have no page": [path.name for path in outdated],
        "in that folder, but not of this export": [p.name for p in others if p not in outdated],
    }


def returning_lms(book: Gradebook) -> str | None:
    """Return the LMS that takes feedback pages back, if the run has a download from one."""
    layouts = (upload.layout for upload in reversed(book.register.uploads))
    return next((each for each in layouts if each in TAKE_PAGES), None)


def as_returned(book: Gradebook, rows: Rows, lms: str) -> Pages:
    """Place the pages where the LMS looks for them.

    It would ignore other files, or refuse the zip.
    """
    pages, readers = Pages(), defaultdict[str | None, list[Student]](list)
    for student in book.students.by_id.values():
        for folder in {upload.return_to for upload in student.uploads if upload.layout == lms}:
            readers[folder].append(student)
    for student in _graded(book, rows):
        team = readers.get(student.return_to, []) if student.return_to else []
        if not team or not (student.is_own or _is_shared_by(student, team)):
            pages.unreached[NO_FOLDER].append(student.id)
            continue
        path = f"{student.return_to}{f'/{RETURNED_AS}' * (lms != 'canvas')}"
        path = _for_sakai(path) if lms == "sakai" else path
        # Of a team's versions, the one with the most uploads is the latest.
        if path not in pages.places or len(student.uploads) > len(pages.places[path][0].uploads):
            pages.places[path] = student, not student.is_own
        if not student.is_own and _shared_marks(book, student) != student.marks:
            pages.unreached[TEAM_ONLY].append(student.id)
    return pages


def sakai_sheet_path(book: Gradebook, pages: Collection[str]) -> str:
    """Return the path of Sakai's sheet, which is one folder deep, beside the students' folders."""
    return f"{next(iter(pages), book.register.assignment).partition('/')[0]}/{SAKAI_SHEET}"


def _graded(book: Gradebook, rows: Rows) -> list[Student]:
    return [each for id, each in book.students.by_id.items() if rows[id].status == "graded"]


def _is_shared_by(student: Student, team: Sequence[Student]) -> bool:
    """A page shows all of a student's uploads, so the team must not see one that is not its own."""
    own = {upload.id for upload in student.uploads}
    return all(own <= {upload.id for upload in each.uploads} for each in team)


def _for_team(book: Gradebook, record: Record, student: Student) -> Record:
    """Return the record without personal marks or lateness, which would show who has an
    extension.
    """
    name = student.person.group or student.uploads[-1].name
    findings = record.model_copy(update={"student": "team", "notes": [TEAM_NOTE, *record.notes]})
    return score(findings, book.course, Standing(name, _shared_marks(book, student)))


def _shared_marks(book: Gradebook, student: Student) -> list[Mark]:
    """Return the team's marks, with the comments that every reader of its folder has been given."""
    everyone = book.students.by_id.values()
    team = [each for each in everyone if each.return_to == student.return_to]
    said = [{(m.text, m.signature) for m in each.marks if m.kind == "comment"} for each in team]
    to_all = set.intersection(*said) if len(team) > 1 else set()
    return [m for m in student.marks if m.kind not in PERSONAL or (m.text, m.signature) in to_all]


def _for_sakai(path: str) -> str:
    return SAKAI_RECORDS.sub(lambda word: word[0].upper(), path)
