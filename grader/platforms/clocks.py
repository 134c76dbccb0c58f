"""Helpers for timed runs.

`lasting` repeats a comparison to tell a real effect from noise. `implausible` makes the `Failure`
that sends a suspicious time to a TA.

Example:
    assert clocks.lasting(lambda turn: 3.0, threshold=2.0) == 3.0
    assert clocks.lasting(lambda turn: 1.1, threshold=2.0) is None
"""

import statistics
from collections.abc import Callable
from math import isfinite

from grader.model.results import Failure
from grader.platforms.endings import stopped
from grader.sandbox import Ending, Outcome
from grader.util.text import excerpt

# An effect must show in all but one of this many comparisons. Most programs are cleared by two.
COMPARISONS = 7


def lasting(compare: Callable[[int], float | Failure], threshold: float) -> float | Failure | None:
    """Repeat a comparison, and return its median if it stays above the threshold.

    Return None as soon as two values do not, since the effect may then be noise.
    """
    values: list[float] = []
    for turn in range(COMPARISONS):
        value = compare(turn)
        if isinstance(value, Failure):
            return value
        values.append(value)
        if sum(each <= threshold for each in values) == 2:
            return None
    return statistics.median(values)


def implausible(message: str) -> Failure:
    return Failure(reason="implausible_time", message=message, flagged=True)


def missed_gate(outcome: Outcome) -> Failure | None:
    """Return a failure unless the program has paused, before its own code, for the clock."""
    if outcome.ending == Ending.PAUSED:
        return None
    limit = stopped(outcome, "It") if outcome.ending != Ending.EXITED else None
    cause = limit.message if limit else "Is it linked with -static?"
    return Failure(
        reason="untimeable",
        message=f"It did not wait for the clock to start. {cause}",
        output=excerpt(outcome.printed) or None,
        flagged=True,
    )


def read_numbers(content: bytes) -> list[float]:
    try:
        numbers = [float(word) for word in content.split()]
    except ValueError:
        return []
    return numbers if all(map(isfinite, numbers)) else []
