"""class.json and marks.json, as they are stored."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from grader.marks import Mark
from grader.people import Id, Line, Person
from grader.results import Failure
from grader.stored import Stored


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
    """Of its copy, within the run folder."""
    sha256: str | None = None
    code: list[str] = []
    """A short hash of each source and makefile."""
    submitted: datetime | None = None
    late: bool = False
    order: str = ""
    return_to: str | None = None
    rivals: list[str] = []
    notes: list[str] = []
    refusal: Failure | None = None


class Register(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    assignment: str
    course: str
    """Where the course file was. The run keeps its text."""
    course_from_run: str | None = None
    """The same as a relative path, for when both are copied to another place."""
    course_text: str
    has_roster: bool = False
    people: list[Person] = []
    listed_twice: list[str] = []
    uploads: list[Upload] = []
    strays: list[str] = []
    """What the last download held besides hand-ins."""


class MarkLog(Stored):
    """It only ever grows."""

    schema_version: Literal[1] = Field(default=1, alias="schema")
    marks: list[Mark] = []
