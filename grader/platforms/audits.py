"""Extra timed runs that detect a program which looks its answers up or caches them.

Call `audit_growth` or `audit_repeats` from the `audit` method of a `Program`. Each returns a
`Failure` that a TA must review, or None if the times are plausible.

Example:
    def audit(self, bench, rounds, ratio):
        return audits.audit_growth(self, bench, rounds, ratio)
"""

from collections.abc import Callable, Sequence
from typing import Any

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.clocks import COMPARISONS, implausible, lasting
from grader.platforms.program import Program, Timed, Trial
from grader.util.seeds import derive

SHRINK_FACTOR, MOST_SHARE_WHEN_SHRUNK = 16, 0.5
# At this many times the reference's time, a constant time is a fixed cost and not a lookup.
TOO_SLOW_FOR_A_TABLE = 2
FIRST_CALL_MAY_BE_SLOWER = 2.0
# Each probe adds this share to the size, which is new work for a first call.
LEAST_NEW_SHARE, MOST_NEW_SHARE = 0.2, 3.2
# A busy host pauses its virtual machines for up to 0.1 s, which would hide a shorter call.
SECONDS_TO_OUTWEIGH_PAUSES = 0.25


def audit_growth(
    program: Program[Any], bench: Bench, rounds: Sequence[tuple[Trial, Timed]], ratio: float
) -> Failure | None:
    """Real work takes less time on a smaller input. A table or a cache does not."""
    if ratio > TOO_SLOW_FOR_A_TABLE:
        return None
    # Compare the fastest runs: on a busy machine, waiting for a core outlasts a short run.
    first, fastest = rounds[0][0], min(timed.seconds for _, timed in rounds)
    shares = []
    for turn in range(COMPARISONS):
        smaller = Trial(first.size // SHRINK_FACTOR, first.cores, derive(first.seed, turn))
        timed = program.time_alone(bench, smaller)
        if isinstance(timed, Failure):
            return timed
        shares.append(timed.seconds / fastest)
        if shares[-1] <= MOST_SHARE_WHEN_SHRUNK:
            return None
    return implausible(
        f"At 1/{SHRINK_FACTOR} of n it still takes {min(shares):.0%} of the time, as if it looked "
        "answers up or kept them from earlier calls."
    )


def audit_repeats(
    seconds_for: Callable[[int], float | None], size: int, largest_seen: int
) -> Failure | None:
    """Detect cached answers in a process that serves many calls, by repeating a call.

    `seconds_for(n)` returns None if the call fails. That proves nothing, since no check uses such
    an n.
    """
    n, share = largest_seen, LEAST_NEW_SHARE

    def first_over_second(_: int) -> float:
        nonlocal n, share
        while True:
            n += int(share * size)
            if (first := seconds_for(n)) is None:
                return 1
            if first >= SECONDS_TO_OUTWEIGH_PAUSES or share >= MOST_NEW_SHARE:
                second = seconds_for(n)
                return first / second if second else 1
            share *= 2

    slower = lasting(first_over_second, FIRST_CALL_MAY_BE_SLOWER)
    if not isinstance(slower, float):
        return None
    return implausible(
        f"A call with a new n takes {slower:.1f}x as long as the same call again, as if it "
        "kept answers from earlier calls."
    )
