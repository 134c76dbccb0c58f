"""Shrinking a failing case to the smallest one that fails in the same way."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from hypothesis.strategies import SearchStrategy

from grader.judging.checking.search import search
from grader.model.course import Checking
from grader.model.results import Failure
from grader.platforms.program import CaseT

# Shrinking decides no marks. With one seed for all checks, a bug's second search repeats the
# first, whose verdicts are already known.
SEED = 0
SEARCHES_PER_BUDGET = 4


class OutOfBudgetError(Exception):
    """Shrinking has used up its runs or its time. A judge may raise this too."""


def _kind(failure: Failure) -> tuple[object, ...]:
    """Return what two failures must share to be alike. With no answer, the message counts too."""
    words = None if failure.got else re.sub(r"[\d.,]", "", failure.message)
    return failure.reason, failure.symptom, failure.explained, words


def shrink(
    case: CaseT,
    failure: Failure,
    rungs: Sequence[SearchStrategy[CaseT]],
    judge: Callable[[CaseT], Failure | None],
    budget: Checking,
) -> tuple[CaseT, Failure]:
    """Search the strategies in `rungs` in order, and stop after the first that fails alike."""
    best = case, failure
    tried: dict[CaseT, bool] = {}
    deadline = time.monotonic() + budget.shrink_seconds
    give_up = deadline

    def fails_alike(candidate: CaseT) -> bool:
        nonlocal best
        if candidate not in tried:
            latest = deadline if any(tried.values()) else give_up
            if len(tried) >= budget.shrink_runs or time.monotonic() > latest:
                raise OutOfBudgetError
            found = judge(candidate)
            alike = found and _kind(found) == _kind(failure)
            tried[candidate] = bool(alike)
            if found and alike and candidate.complexity < best[0].complexity:
                best = candidate, found
        return tried[candidate]

    for done, rung in enumerate(rungs):
        # A fruitless search leaves the later strategies their share of the time.
        now = time.monotonic()
        give_up = now + (deadline - now) / (len(rungs) - done)
        with suppress(OutOfBudgetError):
            search(rung, fails_alike, max(1, budget.shrink_runs // SEARCHES_PER_BUDGET), SEED)
        if any(tried.values()):
            break
    return best
