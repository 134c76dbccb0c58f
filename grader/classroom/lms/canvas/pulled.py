"""What a pull has learnt of an assignment. It lies in the pull's folder, and a run keeps it too."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, ValidationError

from grader.model.marks import NOT_LOGGED, Mark
from grader.model.people import Line, Person
from grader.model.stored import Stored
from grader.util.errors import UsageError

MANIFEST = "canvas-pull.json"


class Attempt(Stored):
    submitted: datetime
    group: int | None = None
    files: tuple[tuple[str, str], ...] = ()
    """The id and the name of each. It is kept as `files/ID`."""


class PulledStudent(Stored):
    person: Person
    attempts: list[Attempt] = []
    due: datetime | None = None
    excused: bool = False

    @property
    def excuse(self) -> Mark:
        return Mark(student=self.person.id, kind="excused", author="Canvas", at=NOT_LOGGED)

    def has_news_since(self, earlier: Self) -> bool:
        """Return whether anything has changed, ignoring the group, which grading in
        Canvas may change.
        """
        now, then = ([(a.submitted, a.files) for a in each.attempts] for each in (self, earlier))
        return (now, self.due) != (then, earlier.due) or earlier.excused > self.excused

    @property
    def is_late(self) -> bool:
        return bool(self.due and self.attempts and self.attempts[-1].submitted > self.due)


class Pulled(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    address: str
    name: Line
    students: list[PulledStudent] = []


def read_pulled(content: bytes) -> Pulled:
    try:
        return Pulled.model_validate_json(content)
    except ValidationError:
        raise UsageError(f"{MANIFEST} is damaged. Remove it, and pull again.") from None
