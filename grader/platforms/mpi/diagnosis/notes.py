"""Reading what notes.c wrote of each rank."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from grader.sandbox import Files

NOTES = "notes.[0-9]*"
ANY, NOBODY, OUTSIDE = -1, -2, -3
# The program could write the notes itself.
Words = Annotated[str, Field(pattern=r"^[ -~]{0,200}$")]
Number = Annotated[int, Field(ge=-(2**63), lt=2**64)]


class Side(BaseModel, frozen=True):
    """What a call sends, or what it receives."""

    count: Number
    type: Words
    """The MPI datatype's name, which is empty for a derived type."""
    unit: Number
    kind: Words
    """`i` for integers, `f` for floating point, and `?` for what may stand for anything."""
    peer: Number
    """The other side's rank in MPI_COMM_WORLD, or ANY, NOBODY or OUTSIDE."""
    given_peer: Number
    tag: Number
    counts: tuple[Number, ...] = ()
    variable: Words = ""
    """The type of the buffer's elements, if the datatype does not fit it."""
    room: Number = 0
    """The buffer's bytes, if the count exceeds them."""

    @property
    def bytes(self) -> int:
        return self.count * self.unit

    @property
    def in_words(self) -> str:
        return f"{self.count:,} {self.type}" if self.type else f"{self.bytes:,} bytes"

    def for_position(self, position: int) -> "Side":
        """The part that concerns one rank of a collective."""
        own = self.counts[position : position + 1]
        return self.model_copy(update={"count": own[0]}) if own else self

    def differs_in_type(self, other: "Side") -> bool:
        is_open = "?" in (self.kind, other.kind) or not (self.count and other.count)
        return not is_open and (self.kind, self.unit) != (other.kind, other.unit)


class Call(BaseModel, frozen=True):
    name: Words
    address: Number
    team: Number = 0
    """The communicator, or 0 if it is not known."""
    size: Number = 0
    position: Number = 0
    """The caller's rank in that communicator."""
    turn: Number = 0
    """Which of the communicator's collectives this is, or 0 for another call."""
    root: Number | None = None
    operation: Words | None = None
    aliased: bool = False
    sent: Side | None = None
    received: Side | None = None

    @property
    def sides(self) -> list[Side]:
        return [side for side in (self.sent, self.received) if side]


class Stop(BaseModel):
    """Where a rank was when it could not go on, or when the run was ended."""

    how: Words
    detail: Words
    stack: list[Number]
    call: Call | None = None


class Note(BaseModel):
    call: Call | None = None
    source: Number | None = None
    stop: Stop | None = None
    cut: bool = False
    untracked: bool = False
    returned: bool = False


@dataclass
class Rank:
    number: int
    calls: list[Call] = field(default_factory=list)
    """Its first calls, without a gap."""
    later_calls: list[Call] = field(default_factory=list)
    """Any later calls whose buffers do not fit."""
    sources: dict[int, int] = field(default_factory=dict)
    """The actual sender for each call that received from any rank, by the call's index."""
    stop: Stop | None = None
    is_cut: bool = False
    is_tracked: bool = True
    """Whether all of its messages are among its calls, in their order."""
    has_returned: bool = False

    @property
    def has_finished(self) -> bool:
        """Whether `calls` is all that it was ever going to make."""
        finalized = any(call.name == "MPI_Finalize" for call in self.calls[-1:])
        return not self.is_cut and (finalized or self.has_returned)


def read_ranks(files: Files, count: int) -> list[Rank]:
    ranks = [Rank(number) for number in range(count)]
    for rank in ranks:
        for note in _notes(files.get(f"notes.{rank.number}", b"")):
            if note.call:
                (rank.later_calls if rank.is_cut else rank.calls).append(note.call)
            if note.source is not None and not rank.is_cut:
                rank.sources[len(rank.calls) - 1] = note.source
            rank.stop = rank.stop or note.stop
            rank.is_cut |= note.cut
            rank.is_tracked &= not note.untracked
            rank.has_returned |= note.returned
    return ranks


def _notes(content: bytes) -> Iterator[Note]:
    for line in content.splitlines():
        try:
            yield Note.model_validate_json(line)
        except ValidationError:
            yield Note(cut=True)
