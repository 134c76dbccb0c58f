"""A possible cause of slowness, before it is compared with the measured time."""

from collections.abc import Sequence
from typing import NamedTuple

from grader.model.results import HotLine, Place, SlowdownCause


class Finding(NamedTuple):
    cause: SlowdownCause
    share: float
    """The share of the run's time that mending it would save."""
    places: Sequence[Place]
    evidence: str
    advice: str


class Modelled(NamedTuple):
    """A program's time where it was not measured, but worked out from counts."""

    summary: str
    seconds: float
    findings: Sequence[Finding]
    hot_lines: list[HotLine]
