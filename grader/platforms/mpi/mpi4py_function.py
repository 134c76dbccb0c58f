"""A function in Python, called on every rank with a communicator. Rank 0's answer counts."""

from dataclasses import dataclass, replace
from typing import Self

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import preloading
from grader.platforms.function import Request
from grader.platforms.mpi import launching
from grader.platforms.mpi.traffic import REPORTS, WATCHER, build_watcher
from grader.platforms.program import CaseT, Timed
from grader.platforms.protocol import Verb
from grader.platforms.python.function import PythonFunction
from grader.platforms.python.numba_hooks import SHARING
from grader.sandbox import Binding, Job, Outcome


@dataclass(frozen=True)
class Mpi4pyFunction(PythonFunction[CaseT]):
    """A student's Python function, which every rank calls with `comm`. Rank 0's answer counts.

    Parameters:
        task, files, source: The `FunctionTask`, the hand-in's files, and the file to import.
        pool: The number of ranks that stay alive between cases, or None to restart for each case.

    Example:
        def interpreted(self, task, files, source):
            return Mpi4pyFunction(task, files, source, pool=8)
    """

    pool: int | None = 4
    is_watched: bool = True
    """The watcher is loaded for the checks too, so that the rules need no second compilation."""

    driver_package = __package__
    libraries = ("mpi4py.MPI", "numba")
    added_parameters = ("comm",)

    def server(self, bench: Bench, workers: int) -> Job:
        env = {SHARING: "1"} if self.pool and self.is_watched else {}
        job = launching.with_mpi4py(bench, self.driver_job(bench, env))
        if not self.is_watched:
            return launching.on_ranks(bench, workers, job)
        job = replace(job, files={**job.files, WATCHER: build_watcher(bench)})
        return launching.on_ranks(bench, workers, job, preloading(WATCHER))

    def stopped(self, outcome: Outcome, subject: str = "The program") -> Failure | None:
        return launching.stopped(outcome, subject)

    def extra_time(self, bench: Bench, alone: float, workers: int) -> float:
        return launching.extra_time(bench, alone, workers)

    def binding(self, bench: Bench) -> Binding:
        return launching.find(bench).binding

    def compile_seconds(self, bench: Bench, request: Request) -> float:
        return super().compile_seconds(bench, request) * max(1, request.workers / bench.cores)

    def run_watched(self, bench: Bench, case: CaseT) -> Outcome | Failure:
        """The second of two calls is watched, as it has nothing left to compile."""
        first, second = self.request(case), self.request(case, Verb.WATCH)
        commands, extra_time = [*first.commands, *second.commands], 1 + 2 * first.extra_time
        return self.send(bench, Request(commands, first.workers, extra_time, collect=[REPORTS]))

    def for_timing(self, bench: Bench) -> Self:
        return replace(super().for_timing(bench), is_watched=False)

    def time_case(self, bench: Bench, case: CaseT) -> Timed | Failure:
        """Time a call with the sending of its arguments, which is cheap if they are numbers."""
        outcome = self.send(bench, replace(self.request(case), bind=self.binding(bench)))
        if isinstance(outcome, Failure):
            return outcome
        return self.verdict(outcome, case) or Timed(outcome.seconds)
