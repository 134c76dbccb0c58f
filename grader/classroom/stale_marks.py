"""Which marks of a sheet are news, and which would undo a later correction."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from grader.classroom.student import Student
from grader.model.marks import Mark


@dataclass(frozen=True)
class SheetMark:
    mark: Mark
    place: str
    """Its sheet and row."""
    as_of: datetime
    """Its sheet knows nothing of what has been typed since."""
    names_its_upload: bool

    def is_outdated(self, student: Student) -> bool:
        mark = self.mark
        if _alike(mark, student.marks, same_upload=False):
            return False
        if _alike(mark, student.history, self.names_its_upload):
            return True
        ids = [upload.id for upload in student.uploads]
        later = ids[ids.index(mark.subject) + 1 :] if mark.subject in ids else []
        rivals = displaced_by(mark, student)
        return any(
            each.subject in later or (each.typed and each.at > self.as_of) for each in rivals
        )

    def is_known(self, student: Student) -> bool:
        """Return whether the run already has this mark.

        A new reason for the same points makes it new.
        """
        said = self.mark.reason, self.mark.out_of
        earlier = _alike(self.mark, student.history, self.names_its_upload)
        return any((each.reason, each.out_of) == said for each in earlier)


def value_of(mark: Mark) -> object:
    return mark.slot, mark.points, mark.days, mark.time


def displaced_by(mark: Mark, student: Student) -> list[Mark]:
    """A mark for the whole documentation and those for its items take each other's place."""

    def is_rival(other: Mark) -> bool:
        is_whole = "documentation" in (mark.target, other.target)
        return other.slot == mark.slot or (other.kind == mark.kind == "documentation" and is_whole)

    return [each for each in student.marks if is_rival(each) and value_of(each) != value_of(mark)]


def _alike(mark: Mark, others: Sequence[Mark], same_upload: bool) -> list[Mark]:
    """Find matching marks by any author, since any TA may import an old sheet."""
    found = (each for each in others if value_of(each) == value_of(mark) and not each.withdrawn)
    return [each for each in found if each.subject == mark.subject or not same_upload]
