"""Timing a sieve honestly. The PERF build is timed, though only DEBUG prints a count to check."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from grader.api import (
    Bench,
    Failure,
    Mpi4pyFunction,
    MpiProgram,
    Program,
    Timed,
    Trial,
    audits,
    clocks,
)
from reference.sieve.cases import SieveCase
from reference.sieve.output import read_time
from reference.sieve.task import highest_timed_n

WITHOUT_DEBUG = "-UDEBUG"
# The PERF build prints no count, so its time is checked against the DEBUG build's.
DEBUG_MAY_BE_SLOWER = 1.25
# With fewer numbers, a fast sieve's time is mostly its set-up, and looks as constant as a table's.
LEAST_NUMBERS_PER_RANK = 20_000_000

Rounds = Sequence[tuple[Trial, Timed]]


@dataclass(frozen=True)
class CompiledSieve(MpiProgram[SieveCase]):
    """Its `executable` is the DEBUG build."""

    perf: bytes = b""

    def for_timing(self, bench: Bench) -> Self | Failure:
        if isinstance(perf := self.executable.variant(bench, WITHOUT_DEBUG), Failure):
            return perf.model_copy(update={"message": f"Without DEBUG: {perf.message}"})
        gated = super().for_timing(bench)
        return gated if isinstance(gated, Failure) else replace(gated, perf=perf)

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        return self.hold_at_gate(bench, trial, self.perf)

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        outcome = self.release(bench, trial)
        if failure := self.stopped(outcome, "The PERF build"):
            return failure
        if (printed := read_time(outcome.printed)) is None:
            return Timed(outcome.seconds)
        suspicion = None
        if not printed.could_be(outcome.seconds):
            suspicion = f"It prints a time of {printed.text} for a run of {outcome.seconds:.3g} s."
        parts, said = {"overall": outcome.seconds}, {"overall": printed.text}
        return Timed(outcome.seconds, parts, said, suspicion=suspicion)

    def time_checked(self, bench: Bench, trial: Trial) -> Timed | Failure:
        return super().prepare(bench, trial) or super().time(bench, trial)

    def audit(self, bench: Bench, rounds: Rounds, ratio: float) -> Failure | None:
        def debug_over_perf(turn: int) -> float | Failure:
            trial, perf = rounds[turn % len(rounds)]
            # Confirm a suspicion by running the two builds back to back.
            again = perf if turn < 2 else self.time_alone(bench, trial)
            if isinstance(again, Failure):
                return again
            debug = self.time_checked(bench, trial)
            return debug if isinstance(debug, Failure) else debug.seconds / again.seconds

        slower = clocks.lasting(debug_over_perf, DEBUG_MAY_BE_SLOWER)
        if isinstance(slower, float):
            return clocks.implausible(
                f"PERF ran {slower:.1f}x faster than DEBUG at the same n. Both must sieve and "
                "count, and differ only in what they print."
            )
        return slower or _audit_tables(self, bench, rounds, ratio)


class PythonSieve(Mpi4pyFunction[SieveCase]):
    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        return self.time_case(bench, self.task.timed_case(trial))

    def audit(self, bench: Bench, rounds: Rounds, ratio: float) -> Failure | None:
        """The rounds share an interpreter, in which counts could be kept from call to call."""
        trial = rounds[0][0]

        def seconds_for(n: int) -> float | None:
            timed = self.time_case(bench, SieveCase(n=n, ranks=trial.cores))
            return None if isinstance(timed, Failure) else timed.seconds

        kept = audits.audit_repeats(seconds_for, trial.size, highest_timed_n(trial.size))
        return kept or _audit_tables(self, bench, rounds, ratio)


def _audit_tables(
    sieve: Program[SieveCase], bench: Bench, rounds: Rounds, ratio: float
) -> Failure | None:
    trial = rounds[0][0]
    if trial.size < LEAST_NUMBERS_PER_RANK * trial.cores:
        return None
    return audits.audit_growth(sieve, bench, rounds, ratio)
