"""The hand-ins that are compared: those of a run, of a download, or of a plain folder."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from grader.classroom.gradebook import Gradebook
from grader.classroom.lms.downloads import Parcel, open_download
from grader.classroom.student import Student
from grader.intake import HandInError, read_submission
from grader.intake.archives import DAMAGE
from grader.intake.submission import as_built
from grader.intake.unpack import Unpacker
from grader.model.course import HandInLimits
from grader.model.people import Person, folded
from grader.model.results import Record
from grader.util.errors import UsageError


class WrongOutput(NamedTuple):
    check: str
    input: str
    got: str


@dataclass(frozen=True, eq=False)
class Work:
    authors: Sequence[Person]
    files: Mapping[str, bytes]
    wrong_outputs: Mapping[str, WrongOutput] = field(default_factory=dict)
    """By the whole input and the output."""
    outside: str = ""
    """Where it is from, if not from the class."""

    @property
    def names(self) -> list[str]:
        return [f"{self.outside}/" * bool(self.outside) + each.id for each in self.authors]

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def ties(self) -> set[tuple[str, str]]:
        """Return the work's identities. Works that share one are by partners, or by one student."""
        ids = {folded(id) for each in self.authors for id in (each.id, *each.aliases)}
        # Moodle numbers its participants afresh for each assignment.
        ties = {("", id) for id in ids if not id.startswith("participant ")}
        return ties | {(f"/{self.outside}", each.group) for each in self.authors if each.group}


def works_of_run(book: Gradebook) -> Iterator[Work]:
    """Yield one work for each group, as it was handed in."""
    students, assembler = book.students.by_id, book.assembler
    for student in (each for each in book.students.leads() if each.uploads):
        unpatched = [mark for mark in student.marks if mark.kind != "patch"]
        files, _ = assembler.files(Student(student.person, student.uploads, marks=unpatched))
        authors = [students[id].person for id in student.group]
        yield Work(authors, files, _wrong_outputs(book.current(student)))


def works_of_download(path: Path, limits: HandInLimits) -> Iterator[Work]:
    """Of several attempts, the last counts. One that cannot be read has no files."""
    with open_download(path) as download:
        parcels = sorted(download.sorted((), None)[1].parcels, key=lambda each: each.order)
        for parcel in {each.key: each for each in parcels if each.files}.values():
            authors = parcel.members or [Person(id=parcel.key, name=parcel.name)]
            yield Work(authors, _files_of(parcel, limits))


def files_at(path: Path, limits: HandInLimits) -> Mapping[str, bytes]:
    try:
        return read_submission(path, limits).files
    except (HandInError, OSError) as error:
        raise UsageError(f"{path} cannot be read: {getattr(error, 'strerror', error)}") from None


def _files_of(parcel: Parcel, limits: HandInLimits) -> Mapping[str, bytes]:
    with suppress(HandInError, *DAMAGE):
        unpacker = Unpacker(limits)
        return as_built(unpacker.collect(parcel.entries()), unpacker)[0]
    return {}


def _wrong_outputs(record: Record | None) -> dict[str, WrongOutput]:
    return {
        json.dumps([found.case, got]): WrongOutput(check.title, found.input, got)
        for check in (record.failed if record else ())
        if (found := check.found) and (got := found.failure.got)
    }
