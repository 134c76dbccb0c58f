"""Judging the rules of a program on several ranks, in any language."""

from collections.abc import Sequence
from functools import cache
from typing import Generic

from grader.model.results import Failure, Place
from grader.platforms.bench import Bench
from grader.platforms.endings import no_answer
from grader.platforms.mpi import rank_rules
from grader.platforms.mpi.launching import stopped
from grader.platforms.mpi.mpi4py_function import Mpi4pyFunction
from grader.platforms.mpi.program import MpiProgram
from grader.platforms.mpi.rank_rules import RANKS
from grader.platforms.mpi.traffic import CallSite, RankReport, read_reports
from grader.platforms.program import CaseT
from grader.platforms.rule import InconclusiveError, Judges, Ruling
from grader.platforms.task import Samples
from grader.util.text import counted

MOST_SHARE = 0.9
# A quick program's start is much of its time on the smaller input, which evens the shares out. So
# that input settles the rule only if no rank does more than this.
CLEARLY_SHARED = 0.5
# Limits on the ratio of the work on four ranks to that on one. Repeating all work gives 4.
SUSPECT_GROWTH, MOST_GROWTH = 2.5, 3.0
# Numbers that are sent as text or pickles get a little longer.
TRAFFIC_FACTOR, SPARE_MESSAGES, SPARE_BYTES = 1.5, 16, 256


class RankJudges(Generic[CaseT]):
    """The judges of the rules in `rank_rules`, for an MPI hand-in in any language.

    Parameters:
        bench, program, samples: The sandbox, the built hand-in, and the course's inputs.
        name: What the messages call the program. The default is "It".

    Example:
        def judges(self, bench, program, built, samples):
            return RankJudges(bench, built[program], samples).judges()
    """

    def __init__(
        self,
        bench: Bench,
        program: MpiProgram[CaseT] | Mpi4pyFunction[CaseT],
        samples: Samples[CaseT],
        name: str = "It",
    ) -> None:
        self.bench, self.task, self._name, self._watched = bench, program.task, name, program
        self.cases = self.task.watched_cases(samples)
        self.watch = cache(self._run_watched)

    def judges(self) -> Judges:
        return {
            rank_rules.SHARED_WORK.name: self.shared_work,
            rank_rules.COMMUNICATION.name: lambda _: self.communication(),
        }

    def shared_work(self, passed: Sequence[CaseT]) -> Ruling:
        for case in (self.cases.usual, self.cases.large):
            report = self.watch(case, RANKS)
            seen = f"At {self.task.in_words(case)} on {len(report.work)} ranks"
            evidence = f"{seen}, the busiest does {report.busiest_share:.0%} of the work."
            is_shared = report.busiest_share <= CLEARLY_SHARED
            if is_shared and self._growth(case, report) < SUSPECT_GROWTH:
                return Ruling(evidence)
        if report.busiest_share > MOST_SHARE:
            return Ruling(evidence, "not_parallel")
        return self._repeated_work(seen, self._growth(case, report)) or Ruling(evidence)

    def communication(self) -> Ruling:
        cases = self.cases.small, self.cases.usual
        small, large = (self.watch(case, RANKS) for case in cases)
        at_small, at_large = map(self.task.in_words, cases)
        evidence = (
            f"{len(large.work)} ranks make {_traffic(small)} at {at_small}, and "
            f"{_traffic(large)} at {at_large}."
        )
        # The arrays themselves may be handed out and gathered.
        less, more = map(self.task.data_bytes, cases)
        for before, after, spare in (
            (small.messages, large.messages, SPARE_MESSAGES),
            (small.bytes_sent, large.bytes_sent, SPARE_BYTES + 2 * RANKS * max(0, more - less)),
        ):
            if after.total() > TRAFFIC_FACTOR * before.total() + spare:
                sites = [site for site, _ in (after - before).most_common(3)]
                evidence += f" Most of the growth is in {sites[0].call}."
                return Ruling(evidence, "communicates", self._places(sites))
        return Ruling(evidence)

    def bytes_per_element(self, low: int, high: int, ranks: int) -> float:
        """Measure how peak memory grows between two sizes, which cancels out any fixed cost."""
        cases = (self.task.watched_case(size, 1) for size in (low, high))
        less, more = (self.watch(case, ranks).peak_bytes for case in cases)
        return max(0, more - less) / (high - low)

    def _repeated_work(self, seen: str, growth: float) -> Ruling | None:
        if growth < MOST_GROWTH:
            return None
        evidence = f"{seen} it uses {growth:.1f}x the processor time that it uses on one."
        return Ruling(evidence, "not_parallel").doubted(
            "Each rank may be repeating the whole job, or they may be waiting for memory."
        )

    def _places(self, sites: Sequence[CallSite]) -> list[Place]:
        return []

    def _growth(self, case: CaseT, report: RankReport) -> float:
        try:
            return sum(report.work) / max(1e-6, *self.watch(case, 1).work)
        except InconclusiveError:
            return 1  # one rank has an edge check of its own

    def _run_watched(self, case: CaseT, ranks: int) -> RankReport:
        """Observe a run's work and traffic. The checks, not this, judge its answer."""
        case = self.task.on_workers(case, ranks)
        ranks = self.task.workers(case)
        outcome = self._watched.run_watched(self.bench, case)
        if isinstance(outcome, Failure):
            why = outcome
        elif (report := read_reports(outcome.files, ranks)) and not stopped(outcome):
            return report
        else:
            why = stopped(outcome) or no_answer(outcome, "report from every rank")
        raise InconclusiveError(f"{self._name} could not be watched at {case.describe()}.", why)


def _traffic(report: RankReport) -> str:
    calls, size = report.messages.total(), report.bytes_sent.total()
    return f"{counted(calls, 'call')} that carry {counted(size, 'byte')}"
