"""The budget for hangs: how long a program is waited for, given how its runs have ended."""

from dataclasses import dataclass

from grader.model.course import Checking
from grader.model.results import Failure
from grader.platforms.bench import Bench

HANGS = ("timeout", "reads_input")
STOPS = (*HANGS, "out_of_memory", "output_limit", "process_limit", "disk_limit")
# For a program that keeps hanging, a large input no longer earns a much longer wait.
MOST_STRETCH = 2


@dataclass
class Patience:
    budget: Checking
    has_finished: bool = False
    """Some run has ended by itself."""
    has_hung: bool = False
    hangs_in_a_row: int = 0
    stops_in_shrinking: int = 0

    def applied_to(self, bench: Bench) -> Bench:
        if self.hangs_in_a_row < 2:
            return bench.with_patience(self.budget.after_timeout if self.has_hung else 1)
        share = min(self.budget.after_timeout, self.budget.after_timeouts)
        most = MOST_STRETCH * share * bench.limits.run.seconds
        return bench.with_patience(share).giving_up_after(most)

    def note(self, verdict: Failure | None) -> None:
        """Record a drawn case's verdict. Shrinking decides no marks, so its runs do not count."""
        reason = verdict.reason if verdict else None
        self.hangs_in_a_row = self.hangs_in_a_row + 1 if reason in HANGS else 0
        self.has_hung |= reason in HANGS
        self.has_finished |= reason not in STOPS

    def note_shrinking(self, verdict: Failure | None) -> None:
        self.stops_in_shrinking += verdict is not None and verdict.reason in STOPS

    def may_shrink(self, failure: Failure) -> bool:
        if failure.reason in STOPS and not self.has_finished:
            return False  # any input would do
        return self.stops_in_shrinking < self.budget.shrink_stops
