"""A bench is a started sandbox, with the course's limits and settings for what is done in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import inf
from typing import Self

from grader.model.course import Building, Emulation, Limits, StageLimits
from grader.sandbox import Job, Sandbox
from grader.sandbox.gpu import Card

START_UP_SECONDS = 30.0

Environment = Mapping[str, str]


@dataclass(frozen=True)
class Bench:
    """A running sandbox with the course's settings. The grader makes it and passes it to you.

    Parameters:
        sandbox, limits, building: The sandbox, the limits on jobs, and the settings for builds.
        gpu, emulation: The GPU and the emulator's settings. Either may be None.
        patience, most_seconds: A factor on the time limit of a run, and a cap on that limit.

    Example:
        def judge_slowly(bench, program, case):
            return program.judge(bench.with_patience(5), case)  # five times the time limit
    """

    sandbox: Sandbox
    limits: StageLimits
    building: Building
    gpu: Card | None = None
    emulation: Emulation | None = None
    """None if the course or the platform does without the emulator."""
    patience: float = 1.0
    most_seconds: float = inf
    attempt: int = 0
    """Where the grader decides how threads interleave, each attempt at a case has its own order."""
    attach: Callable[[Job, Environment], tuple[Job, Environment]] | None = None
    """Loads a tool into each compiled program that is started, through its job and variables."""

    @property
    def cores(self) -> int:
        return len(self.sandbox.spec.cores)

    @property
    def start_up_limits(self) -> Limits:
        """The limits for the grader's own work around a timed run, which is not charged."""
        return self.limits.run.model_copy(update={"seconds": START_UP_SECONDS})

    def run_limits(self, extra: float = 0.0) -> Limits:
        """Return a run's limits, with `extra` further time limits added for a large input."""
        most = self.most_seconds / self.limits.run.seconds
        return self.limits.run.stretched(min(most, self.patience * (1 + extra)))

    def with_patience(self, patience: float) -> Self:
        return replace(self, patience=patience)

    def giving_up_after(self, seconds: float) -> Self:
        return replace(self, most_seconds=seconds)
