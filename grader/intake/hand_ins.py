"""Who handed in what."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.intake.unpack import is_clutter
from grader.model.course import suggestion
from grader.model.people import safe_id
from grader.model.results import Failure, Preparation
from grader.util.errors import UsageError
from grader.util.text import printable


@dataclass(frozen=True)
class HandIn:
    student: str
    path: Path
    programs: Sequence[str] = ()
    """If any programs are listed here, only those are checked."""
    preparation: Preparation = field(default_factory=Preparation)
    refusal: Failure | None = None
    """Why the hand-in could not be extracted from the download, if it could not."""
    teammates: Sequence[str] = ()
    """The other students who get this hand-in's result."""

    @property
    def shown_path(self) -> str:
        return printable(str(self.path))


def one_hand_in(path: Path) -> HandIn:
    if not path.exists():
        raise UsageError(f"{path} does not exist.")
    return _named(path.resolve())


def find_hand_ins(batch: Path, only: Sequence[str] | None = None) -> list[HandIn]:
    """A batch holds one folder, archive or source file for each student, named by their id."""
    try:
        paths = sorted(path for path in batch.resolve().iterdir() if not is_clutter(path.name))
    except OSError as error:
        raise UsageError(f"{batch} must be a folder of hand-ins: {error.strerror}.") from None
    hand_ins: dict[str, HandIn] = {}
    for hand_in in map(_named, paths):
        if rival := hand_ins.get(hand_in.student):
            raise UsageError(
                f"{batch} has two hand-ins for {hand_in.student}: {rival.path.name} and "
                f"{hand_in.path.name}. Remove or rename one."
            )
        hand_ins[hand_in.student] = hand_in
    if not hand_ins:
        raise UsageError(f"{batch} holds no hand-ins.")
    for student in only or []:
        if student not in hand_ins:
            raise UsageError(f"{batch} has no hand-in {student}{suggestion(student, hand_ins)}.")
    return [hand_in for student, hand_in in hand_ins.items() if not only or student in only]


def _named(path: Path) -> HandIn:
    return HandIn(safe_id(path.name if path.is_dir() else path.stem.removesuffix(".tar")), path)
