"""A compiled hand-in on any platform: a whole program, or a function with its driver."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from grader.model.results import Failure, Place, Repair
from grader.platforms import endings
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import PRELOAD
from grader.platforms.building.running import Executable
from grader.platforms.clocks import missed_gate
from grader.platforms.function import Function, Request
from grader.platforms.function_task import FunctionTask
from grader.platforms.profiling.finding import Modelled
from grader.platforms.program import CaseT, Program, Trial
from grader.platforms.protocol import ANSWER, REQUEST, write_request
from grader.platforms.task import Rewording, Samples, Task
from grader.sandbox import Files, Job, Outcome
from grader.util.text import excerpt

LATE_ARGUMENTS = "arguments.bin"
WORDING_REPAIR = "output-wording"


@dataclass(frozen=True)
class Compiled(Program[CaseT]):
    task: Task[CaseT]
    name: str
    """The name by which the program is started."""
    files: Files
    """The files as they were handed in."""
    executable: Executable
    rewordings: dict[CaseT, Rewording] = field(default_factory=dict, compare=False, kw_only=True)
    """These are noted as each case is judged, so that the deduction needs no extra run."""

    def judge(self, bench: Bench, case: CaseT) -> Failure | None:
        return self.judge_with(bench, case, ())

    def judge_with(self, bench: Bench, case: CaseT, spare: Sequence[str]) -> Failure | None:
        """Judge a case with the `spare` arguments added after its own."""
        job = self.job(bench, case)
        outcome = self.run(bench, case, replace(job, argv=[*job.argv, *spare]))
        return endings.minding_input(job, outcome, self.verdict(outcome, case))

    def plainer_cause(self, bench: Bench, case: CaseT, failure: Failure) -> Failure | None:
        spare = self.task.spare_argument
        if spare is None or self.judge_with(bench, case, [spare]):
            return None
        command = " ".join([f"./{self.name}", *self.task.command_line(case), spare])
        return endings.needs_argument(failure, command, self.task.arguments_in_words)

    def verdict(self, outcome: Outcome, case: CaseT) -> Failure | None:
        failure = self.stopped(outcome) or self.task.judge_output(outcome, case)
        if not failure and (rewording := self.task.rewording(outcome, case)):
            self.rewordings.setdefault(case, rewording)
        return failure

    def output_repairs(self, bench: Bench, case: CaseT) -> Sequence[Repair]:
        settings, rewording = bench.building.repairs.get(WORDING_REPAIR), self.rewordings.get(case)
        if not (settings and settings.enabled and rewording):
            return ()
        cause, change = excerpt(rewording.printed), f"Read as:\n{excerpt(rewording.asked)}"
        return [Repair(id=WORDING_REPAIR, about=settings.about, cause=cause, change=change)]

    def job(self, bench: Bench, case: CaseT, variant: bytes | None = None) -> Job:
        """Return the job for one process. `launch` then spreads it over threads or ranks."""
        task = self.task
        files = {**task.input_files(case), self.name: variant or self.executable.content}
        limits = bench.run_limits(self.extra_time(bench, task.extra_time(case), task.workers(case)))
        argv = [f"./{self.name}", *task.command_line(case)]
        return Job(argv, limits, files, task.environment(case), task.output_files(case))

    def launch(self, bench: Bench, job: Job, workers: int, env: Mapping[str, str]) -> Job:
        """`env` is for the program itself, and not for whatever starts it."""
        return replace(job, env={**job.env, **env})

    def run(
        self, bench: Bench, case: CaseT, job: Job, env: Mapping[str, str] | None = None
    ) -> Outcome:
        return self._start(bench, job, self.task.workers(case), env or {})

    def _start(self, bench: Bench, job: Job, workers: int, env: Mapping[str, str]) -> Outcome:
        job, env = bench.attach(job, env) if bench.attach else (job, env)
        return bench.sandbox.run(self.launch(bench, job, workers, env))

    def modelled(self, bench: Bench, samples: Samples[CaseT]) -> Modelled | None:
        """Estimate where the time goes, on a platform whose timed runs cannot be sampled."""
        return None

    def gated_job(
        self, bench: Bench, case: CaseT, gate: bytes, variant: bytes | None = None
    ) -> Job:
        """Return a job that waits for the clock, and knows only the lengths of its arguments."""
        zeros = ("0" * len(word.encode()) for word in self.task.command_line(case))
        files = {self.name: variant or self.executable.content, PRELOAD: gate}
        argv, env = [f"./{self.name}", *zeros], self.task.environment(case)
        return Job(argv, bench.start_up_limits, files, env, pauses=True)

    def late_files(self, case: CaseT) -> Files:
        """What gate.c gives the program once the clock runs."""
        arguments = "\0".join(["", *self.task.command_line(case)]).encode()
        return {**self.task.input_files(case), LATE_ARGUMENTS: arguments}

    def warnings(self) -> Sequence[Place]:
        return self.executable.warnings

    def bytes_moved(self, size: int) -> int | None:
        return self.task.bytes_moved(size)


@dataclass(frozen=True)
class CompiledFunction(Function[CaseT], Compiled[CaseT]):
    """A compiled function. List this base class before the platform's class of program."""

    task: FunctionTask[CaseT]

    def for_timing(self, bench: Bench) -> Self:
        return self

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        """Start and warm up a fresh process, so that a lucky memory layout does not last."""
        return self.serve(bench, self.request(self.task.warm_up_case(trial)))

    def serve(self, bench: Bench, first: Request) -> Failure | None:
        files = {self.name: self.executable.content, REQUEST: write_request(first.commands)}
        limits = bench.run_limits(self.extra_time(bench, first.extra_time, first.workers))
        job = Job([f"./{self.name}", "serve"], limits, files, collect=[ANSWER], pauses=True)
        outcome = self._start(bench, job, first.workers, self.timed_environment())
        return self.stopped(outcome) or missed_gate(outcome)

    def timed_environment(self) -> Mapping[str, str]:
        return {}

    def send(self, bench: Bench, request: Request) -> Outcome | Failure:
        if not bench.sandbox.paused:
            return Failure(reason="crashed", message="The program ended in the middle of a round.")
        limits = bench.run_limits(self.extra_time(bench, request.extra_time, request.workers))
        files = {REQUEST: write_request(request.commands)}
        return bench.sandbox.resume(limits, files, [ANSWER], request.bind)
