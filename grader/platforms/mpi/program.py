"""Compiled hand-ins on several ranks: running them plainly, watched, or on the clock."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import PRELOAD, build_preload, preloading
from grader.platforms.clocks import missed_gate
from grader.platforms.compiled import Compiled, CompiledFunction
from grader.platforms.mpi import launching
from grader.platforms.mpi.diagnosis.explaining import DIAGNOSED, explained
from grader.platforms.mpi.diagnosis.watching import Watcher, telling_types
from grader.platforms.mpi.traffic import REPORTS, WATCHER, build_watcher
from grader.platforms.program import CaseT, Timed, Trial
from grader.sandbox import Binding, Job, Outcome


@dataclass(frozen=True)
class MpiProgram(Compiled[CaseT]):
    """A compiled MPI hand-in, as a `Program`. Subclass it to change how it is timed or audited.

    Parameters:
        task, name: The `Task` that supplies its inputs, and the name by which it is started.
        files, executable: The hand-in's files, and the `Executable` that was built from them.

    Example:
        def compiled(self, program, files, built):
            return MpiProgram(self.task, program, files, built)
    """

    gate: bytes = b""
    _variants: dict[str, bytes] = field(default_factory=dict, init=False, repr=False, compare=False)

    def launch(self, bench: Bench, job: Job, workers: int, env: Mapping[str, str]) -> Job:
        # The gate hands the input over itself, and could not be loaded into a shell.
        argv = job.argv if job.pauses else [*launching.WITH_OUR_INPUT, *job.argv]
        return launching.on_ranks(bench, workers, replace(job, argv=argv), env)

    def stopped(self, outcome: Outcome, subject: str = "The program") -> Failure | None:
        return launching.stopped(outcome, subject)

    def extra_time(self, bench: Bench, alone: float, workers: int) -> float:
        return launching.extra_time(bench, alone, workers)

    def diagnosed(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        if failure.reason not in DIAGNOSED:
            return None
        if "types" not in self._variants:
            self._variants["types"] = telling_types(bench, self.executable)
        may_hang = failure.reason == "timeout"
        return explained(Watcher(bench, self, case, self._variants["types"], may_hang), failure)

    def run_watched(self, bench: Bench, case: CaseT) -> Outcome:
        job = self.job(bench, case)
        job = replace(job, files={**job.files, WATCHER: build_watcher(bench)}, collect=[REPORTS])
        return self.run(bench, case, job, preloading(WATCHER))

    def for_timing(self, bench: Bench) -> Self | Failure:
        return replace(self, gate=build_preload(bench, ["mpicc"], __package__, "mpi_gate.c"))

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        return self.hold_at_gate(bench, trial, self.executable.content)

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        case, outcome = self.task.timed_case(trial), self.release(bench, trial)
        if failure := self.verdict(outcome, case):
            return failure.model_copy(update={"message": f"{case.describe()}: {failure.message}"})
        return Timed(outcome.seconds)

    def hold_at_gate(self, bench: Bench, trial: Trial, executable: bytes) -> Failure | None:
        case = self.task.timed_case(trial)
        job = self.gated_job(bench, case, self.gate, executable)
        return missed_gate(self.run(bench, case, job, preloading(PRELOAD)))

    def release(self, bench: Bench, trial: Trial) -> Outcome:
        """Give the held program its real arguments and files, and start the clock."""
        case = self.task.timed_case(trial)
        job, bind = self.job(bench, case), launching.find(bench).binding
        return bench.sandbox.resume(job.limits, self.late_files(case), job.collect, bind)


@dataclass(frozen=True)
class MpiFunction(CompiledFunction[CaseT], MpiProgram[CaseT]):
    def binding(self, bench: Bench) -> Binding:
        return launching.find(bench).binding
