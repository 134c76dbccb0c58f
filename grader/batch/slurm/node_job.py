"""The job that runs on a node. It checks or times some hand-ins."""

import os
import signal
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from types import FrameType

from submitit import JobEnvironment

from grader.batch.passes import ToCheck, check_one, time_one
from grader.batch.pool import check_all
from grader.batch.resuming import keys_of
from grader.batch.slurm.spool import Spool, Stage
from grader.judging import Checked, Plan, Timer, due_benchmarks
from grader.judging.probing import on_this_machine, prove_toolchain, with_versions
from grader.model.results import Keys
from grader.util.errors import GraderError, MachineError


@dataclass(frozen=True)
class NodeJob:
    spool: Spool
    stage: Stage
    plan: Plan
    keys: Keys
    just: Collection[str]
    tasks: dict[str, ToCheck]
    at_once: int
    most_tries: int

    def __call__(self) -> None:
        _die_when_told()
        try:
            plan = self._plan_for_this_node()
            self.spool.note_ready(JobEnvironment().job_id)
            self._check(plan) if self.stage == "checking" else self._time(plan)
        except GraderError as error:
            # This becomes the log's last line, which the grader quotes.
            print(f"{os.uname().nodename}: {' '.join(str(error).split())}", flush=True)
            sys.exit(error.exit_status)

    def _plan_for_this_node(self) -> Plan:
        if keys_of(self.plan) != self.keys:
            raise MachineError("The grader was changed after this job had been submitted.")
        plan = on_this_machine(self.plan)
        if plan.host.no_gpu and not self.plan.host.no_gpu:
            raise MachineError(f"The job asked for a GPU, but there is {plan.host.no_gpu}")
        plan = with_versions(plan.with_host(gpu=self.plan.host.gpu or plan.host.gpu))
        prove_toolchain(plan)
        return plan

    def _open_tasks(self) -> Iterator[str]:
        done = self.spool.done(self.stage)
        for task in self.tasks:
            if task not in done and self.spool.tries(self.stage, task) < self.most_tries:
                yield task

    def _check(self, plan: Plan) -> None:
        tasks = {self.tasks[task].hand_in.student: task for task in self._open_tasks()}
        to_check = [self.tasks[task] for task in tasks.values()]
        check = partial(self._check_one, tasks)
        for hand_in, checked in check_all(check, plan, to_check, self.at_once):
            self.spool.put("checking", tasks[hand_in.student], checked.findings)

    def _check_one(self, tasks: dict[str, str], plan: Plan, work: ToCheck) -> Checked:
        self.spool.count_try("checking", tasks[work.hand_in.student])
        return check_one(self.keys, self.just, plan, work)

    def _time(self, plan: Plan) -> None:
        timer = Timer(plan)
        for task in self._open_tasks():
            findings = self.spool.findings("checking", task)
            if findings and due_benchmarks(plan, findings):
                self.spool.count_try("timing", task)
                timed = time_one(timer, plan, self.tasks[task].hand_in, Checked(findings))
                self.spool.put("timing", task, timed)


def _die_when_told() -> None:
    """Exit on Slurm's signals. They kill the student's program too, which is not its crash."""
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    requeue = signal.getsignal(signal.SIGUSR2)

    def leave(number: int, frame: FrameType | None) -> None:
        # What submitit raises here would be recorded as a fault of the current hand-in.
        with suppress(BaseException):
            if callable(requeue):
                requeue(number, frame)
        os._exit(GraderError.exit_status)

    signal.signal(signal.SIGUSR2, leave)
