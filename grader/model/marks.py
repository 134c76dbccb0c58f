"""What people have decided about a grade. Nothing that is measured ever replaces it."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Literal, Self

from grader.model.stored import Stored

MarkKind = Literal[
    "documentation",
    "comment",
    "override",
    "extension",
    "submitted",
    "excused",
    "accept",
    "reject",
    "patch",
    "keep",
    "owner",
    "ignore",
    "marker",
    "regrade",
    "deduction",
    "similarity",
]
# These concern one person. The rest concern the hand-in, and so all members of its group.
PERSONAL = ("comment", "override", "extension", "excused")
EDITS = ("patch", "keep")
DECISIONS = ("accept", "reject")
# The time of a mark that only mirrors the LMS. Such a mark ends when the LMS drops it.
NOT_LOGGED = datetime.fromtimestamp(0, UTC)


class Mark(Stored):
    student: str
    kind: MarkKind
    target: str = ""
    """A rubric item, section, check, benchmark, flag or upload."""
    points: float | None = None
    """The points that are given. For a rejection or a patch, they are deducted instead."""
    out_of: float | None = None
    days: float | None = None
    time: datetime | None = None
    text: str = ""
    items: list[str] = []
    """A list whose meaning depends on the kind of mark.

    It holds the checks and benchmarks that a rejection costs, the rival files left out, the owners,
    a documentation mark's deductions, a deduction's rubric item, or the code of a commented line.
    """
    line: int | None = None
    """The line number of a comment on a line. The target is then the file."""
    subject: str | None = None
    """The hash of what the author was looking at."""
    keys: list[str] = []
    """The keys of the uploads that the mark concerns. A personal mark has none."""
    withdrawn: bool = False
    typed: bool = False
    """Whether the mark was typed with `grader mark`, as a correction is, and not imported."""
    author: str
    reason: str = ""
    at: datetime
    by: str = ""
    """Who gave it again in the author's name, by undoing a later mark or changing a deduction."""
    change: int | None = None
    """Marks that were made together share this: the log position of the first of them."""
    undoes: int | None = None

    @property
    def maker(self) -> str:
        return self.by or self.author

    def again(self, by: str) -> Self:
        return self.model_copy(update={"by": by, "at": datetime.now(UTC), "undoes": None})

    def as_typed(self) -> Self:
        """Return a copy that counts as typed, so that an older sheet does not replace it."""
        return self.model_copy(update={"typed": True})

    @property
    def slot(self) -> tuple[str, str]:
        """A later mark takes the place of an earlier one with the same slot."""
        kind = "accept" if self.kind in DECISIONS else self.kind
        if self.kind == "comment":
            return kind, f"{self.target}:{self.line}: {self.text}" if self.line else self.text
        return kind, self.target

    @property
    def signature(self) -> str:
        return f"{self.author}: {self.reason}" if self.reason else self.author

    def share_of(self, most: float) -> float:
        """Return the points as a share of the maximum, which stays valid under new weights."""
        return most * (self.points or 0) / self.out_of if self.out_of else 0


def in_force(marks: Iterable[Mark]) -> list[Mark]:
    """Return the marks that still apply, given one student's marks in the order of making."""
    latest: dict[tuple[str, str], Mark] = {}
    for mark in marks:
        latest.pop(mark.slot, None)
        latest[mark.slot] = mark
    return [mark for mark in latest.values() if not mark.withdrawn]
