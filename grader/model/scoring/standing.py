"""All that decides a student's grade besides what was measured."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.model.marks import Mark
from grader.model.results import Flag, LateDays


@dataclass(frozen=True)
class Arrival:
    id: str
    time: datetime | None
    doubt: str
    """Why the upload may be late if its time is unknown. It is empty if the LMS says on time."""
    has_code: bool
    own_due: datetime | None = None


@dataclass(frozen=True)
class Standing:
    name: str = ""
    marks: Sequence[Mark] = ()
    """The marks that are in force."""
    arrivals: Sequence[Arrival] = ()
    flags: Sequence[Flag] = ()
    free_days: LateDays | None = None
    """The student's free late days, before this assignment has used any."""

    @property
    def last_code(self) -> str | None:
        return next((each.id for each in reversed(self.arrivals) if each.has_code), None)

    def of_kind(self, *kinds: str) -> dict[str, Mark]:
        """Return the marks of these kinds, keyed by their target."""
        return {mark.target: mark for mark in self.marks if mark.kind in kinds}
