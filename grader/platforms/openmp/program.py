"""Compiled hand-ins that use threads: a whole program, or a function with its driver."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import partial

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.compiled import Compiled, CompiledFunction
from grader.platforms.openmp import crashes, hangs
from grader.platforms.openmp.stops import StopWatcher
from grader.platforms.openmp.tiled import TiledTask
from grader.platforms.program import CaseT, Timed, Trial
from grader.sandbox import Job

STARTS_THREADS = re.compile(rb"pthread_create|_M_start_thread")


@dataclass(frozen=True)
class ThreadProgram(Compiled[CaseT]):
    watcher: StopWatcher = field(default_factory=StopWatcher, compare=False, repr=False)

    def diagnosed(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        if failure.reason == "timeout":
            seen = self.watcher.watch(bench, self, case, hangs=True)
        elif failure.reason == "crashed" and failure.symptom:
            seen = self.watcher.watch(bench, self, case, hangs=False)
        else:
            seen = self.watcher.watch_barriers(bench, self, case)
        if cause := hangs.uneven_barrier(self.files, seen):
            if failure.reason != "timeout":
                cause = cause._replace(message=f"{cause.message} {hangs.LET_THROUGH}")
            cause = cause._replace(message=f"{cause.message} {hangs.EVERY_THREAD}")
        elif cause := hangs.hang(self.files, seen):
            cause = cause._replace(message=f"{cause.message} {failure.message}")
        elif not (cause := crashes.crash(seen, failure)):
            return None
        return failure.model_copy(update={**cause._asdict(), "explained": True})

    def launch(self, bench: Bench, job: Job, workers: int, env: Mapping[str, str]) -> Job:
        return replace(job, env={**job.env, **thread_settings(bench, workers), **env})

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        """The whole process is timed, so there is nothing to start beforehand."""
        return None

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        case = self.task.timed_case(trial)
        outcome = self.run(bench, case, self.job(bench, case))
        return self.verdict(outcome, case) or Timed(outcome.seconds)


@dataclass(frozen=True)
class ThreadFunction(CompiledFunction[CaseT], ThreadProgram[CaseT]):
    """A compiled function that uses threads, linked to the driver that calls it. It is a `Program`.

    Parameters:
        task, name: The `FunctionTask` that supplies its arguments, and the executable's name.
        files, executable: The hand-in's files, and the `Executable` that was built from them.

    Example:
        def is_compiled(program):
            return isinstance(program, ThreadFunction)  # a hand-in in Python is not
    """

    def diagnosed(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        if not (found := super().diagnosed(bench, case, failure)):
            if isinstance(self.task, TiledTask):
                return self.task.diagnosed(partial(self.judge, bench), case, failure)
            return None
        if found.places and (name := crashes.global_set_by_main(self.files, found.places[0])):
            hint = (
                f"That line uses `{name}`, which `main` sets, but the grader does not run `main`."
            )
            return found.model_copy(update={"message": f"{found.message} {hint}"})
        return found

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        if not isinstance(task := self.task, TiledTask):
            return super().prepare(bench, trial)
        # The first layout is the slow one, since it takes the memory from the system.
        arguments = task.timed_input(trial.size, trial.warm_up.seed).arguments
        return self.serve(bench, task.laying_out(arguments, trial.cores))

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        if isinstance(self.task, TiledTask):
            return self.task.time(self, bench, trial)
        return super().time(bench, trial)

    def timed_environment(self) -> Mapping[str, str]:
        """Bind OpenMP's threads, unless the program starts others that would then share one core.

        A tiled call is bound from outside, and needs this so that omp_get_num_procs counts all
        cores.
        """
        binds = isinstance(self.task, TiledTask) or not STARTS_THREADS.search(
            self.executable.content
        )
        return {"OMP_PROC_BIND": "true"} if binds else {}


def thread_settings(bench: Bench, threads: int) -> dict[str, str]:
    waiting = {"OMP_WAIT_POLICY": "passive"} if threads > bench.cores else {}
    return {"OMP_NUM_THREADS": str(threads), **waiting}
