"""What is left to do for a batch, wherever it will be done."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from grader.batch.passes import ToCheck
from grader.batch.rechecking import rechecked
from grader.batch.resuming import keys_of, still_valid
from grader.batch.venue import Venue, awaits_a_gpu
from grader.intake import HandIn
from grader.judging import Plan, due_benchmarks
from grader.model.results import Findings, Record


class Observer(Protocol):
    def keep(self, finished: int, checked: int) -> None: ...

    def expect(self, stage: str, count: int) -> None:
        """Add `count` to the number of hand-ins that this stage has to do."""

    def advance(self, stage: str, record: Record) -> None: ...

    def say(self, news: str) -> None: ...


class ResultStore(Protocol):
    def earlier(self, hand_in: HandIn) -> Findings | None: ...

    def store(self, hand_in: HandIn, findings: Findings) -> Record: ...


@dataclass
class Backlog:
    finished: int = 0
    to_check: list[ToCheck] = field(default_factory=list)
    to_time: list[tuple[HandIn, Findings]] = field(default_factory=list)


def sort_out(
    plan: Plan,
    hand_ins: Sequence[HandIn],
    venue: Venue,
    results: ResultStore | None,
    store: Callable[[HandIn, Findings], object],
    timed: bool,
    just: Collection[str],
) -> Backlog:
    """Work out what is left to check or time, and store what is already finished.

    Without `results`, every hand-in is to be checked.
    """
    backlog, keys = Backlog(), keys_of(plan)
    for hand_in in hand_ins:
        earlier = results.earlier(hand_in) if results else None
        same = earlier and earlier.preparation.version == hand_in.preparation.version
        if just and same and earlier and earlier.checks and not awaits_a_gpu(plan, earlier):
            if not plan.settings.benchmarks.keys() >= set(just):
                backlog.to_check.append(ToCheck(hand_in, earlier))
                continue
            # If only benchmarks are named, this clears their results and runs nothing.
            valid: Findings | None = rechecked(plan, hand_in, earlier, just, keys)
        else:
            valid = earlier and still_valid(plan, hand_in, earlier, keys, venue, timed)
        if not valid:
            backlog.to_check.append(ToCheck(hand_in))
        elif timed and due_benchmarks(plan, valid):
            backlog.to_time.append((hand_in, valid))
        else:
            store(hand_in, valid)
            backlog.finished += 1
    return backlog
