"""class.json, marks.json and exports.json, as they are stored."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from grader.classroom.lms.canvas.pulled import Pulled
from grader.classroom.sheets.worksheet import WorksheetEntry
from grader.model.marks import Mark
from grader.model.people import Id, Line, Person
from grader.model.results import Failure, LateDays
from grader.model.stored import Stored


class Upload(Stored):
    id: str
    key: Id
    """What its download knew the sender by. Whose it is follows from that and the roster."""
    name: Line = ""
    members: list[Id] = []
    layout: str
    source: str
    origin: str
    """Its entry in the download `source`."""
    batches: list[int]
    """The downloads that held it, as the run counts them."""
    path: str
    """The path of its copy, within the run folder."""
    sha256: str | None = None
    code: list[str] = []
    """A short hash of each source and makefile."""
    submitted: datetime | None = None
    late: bool = False
    draft: bool = False
    taken_as_on_time: bool = False
    """It has no time, and its run had counted it as on time before it was migrated."""
    order: str = ""
    return_to: str | None = None
    rivals: list[str] = []
    notes: list[str] = []
    refusal: Failure | None = None


class EntryTimes(Stored):
    submitted: datetime | None = None
    due: datetime | None = None


class Worksheet(Stored):
    """A Moodle grading worksheet, as a TA gave it."""

    batch: int = 0
    """The newest download at that time."""
    source: str = ""
    """The download that it came with, if any."""
    due: datetime | None
    entries: list[WorksheetEntry]
    zone: str | None = None
    """As a TA has stated it, or as the entries prove it."""
    readings: dict[str, EntryTimes] | None = None
    """The entries' times, by participant. None until the course has a deadline."""


class Term(Stored):
    """A run's place in its term, as `grader term` last worked it out."""

    runs: list[str]
    """All of them in order, as paths from this run, which is `.`."""
    free_days: int
    spent_before: dict[str, int] = {}
    """By student, the free late days that the earlier runs have taken."""

    def free_days_of(self, student: str) -> LateDays | None:
        left = max(0, self.free_days - self.spent_before.get(student, 0))
        return LateDays(of=self.free_days, left=left) if self.free_days else None


class Register(Stored):
    schema_version: Literal[1, 2] = Field(default=2, alias="schema")
    assignment: str
    course: str
    """Where the course file was. The run keeps its text."""
    course_from_run: str | None = None
    """The same as a relative path, for when both are copied. None for the bundled course."""
    course_text: str
    course_defaults: str = ""
    """The bundled course as it was when the run began. The text is laid over this."""
    timed: bool = False
    """Whether any command has been told to time it."""
    has_roster: bool = False
    people: list[Person] = []
    listed_twice: list[str] = []
    uploads: list[Upload] = []
    worksheets: list[Worksheet] = []
    strays: list[str] = []
    """What the last download held besides hand-ins."""
    canvas: Pulled | None = None
    term: Term | None = None


class MarkLog(Stored):
    """Every mark that was ever given. Marks are only appended."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    marks: list[Mark] = []


class ExportLog(Stored):
    """What exports have put into the LMS's cells. Any other grade there was given by hand."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    cells: dict[str, list[str]] = {}
    """By the LMS, the column and the row."""
