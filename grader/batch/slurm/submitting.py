"""One run's jobs in the queue: submitting them within the limits, and noticing their end."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from grader.batch.passes import ToCheck
from grader.batch.resuming import keys_of
from grader.batch.slurm import cluster
from grader.batch.slurm.node_job import NodeJob
from grader.batch.slurm.request import request_for
from grader.batch.slurm.spool import STAGES, Spool, Stage, Submitted
from grader.judging import Plan
from grader.model.course import Slurm
from grader.util.text import one_line

LOG_TAIL_BYTES = 4096


class Ended(NamedTuple):
    job: Submitted
    cause: str
    started: bool


class JobQueue:
    def __init__(self, spool: Spool, plan: Plan, slurm: Slurm, just: Collection[str]) -> None:
        self._spool, self._plan, self._just, self.keys = spool, plan, just, keys_of(plan)
        self.most_tries = slurm.retries + 1
        self.requests = {stage: request_for(plan, slurm, stage) for stage in STAGES}
        sandbox = plan.course.sandbox.model_dump_json()
        self._asked_for = {
            stage: json.dumps([request.settings.minutes, request.options, sandbox])
            for stage, request in self.requests.items()
        }
        self._largest_array = cluster.largest_array()
        if former := spool.before_a_move():
            cluster.cancel(cluster.live_jobs(former.job_name))
        self.live = spool.jobs()
        self.states: dict[str, cluster.JobState] = {}

    def look(self) -> list[Ended]:
        """Read the queue, and return the jobs that have ended since the last call."""
        states = self.states = cluster.states(self._spool.job_name)
        # Unknown jobs come from a grader that was killed before it could record them.
        unknown = (
            job for job, state in states.items() if job not in self.live and not state.has_ended
        )
        stuck = {job for job in self.live if job in states and states[job].is_stuck}
        cluster.cancel({*unknown, *stuck})
        gone = [
            job for job in self.live if job not in states or states[job].has_ended or job in stuck
        ]
        ended = [Ended(self.live.pop(j), self._cause(j), self._spool.was_ready(j)) for j in gone]
        self._spool.save_jobs(self.live)
        return ended

    def asks_otherwise(self, job: str) -> bool:
        """Tell whether the job was submitted with settings that have since changed."""
        return self.live[job].asked_for != self._asked_for[self.live[job].stage]

    def withdraw(self, jobs: Collection[str]) -> None:
        """Cancel these jobs without counting a try against their hand-ins."""
        if not jobs:
            return
        cluster.cancel(jobs)
        self.live = {id: job for id, job in self.live.items() if id not in jobs}
        self._spool.save_jobs(self.live)

    def held(self, stage: Stage) -> set[str]:
        return {task for job in self.live.values() if job.stage == stage for task in job.tasks}

    def submit(self, stage: Stage, work: Mapping[str, ToCheck], after_checks: bool) -> None:
        """Submit the work. If the queue is too full, use fewer jobs with more hand-ins each."""
        request = self.requests[stage]
        room = min(self._largest_array, request.settings.jobs - len(list(self._of(stage))))
        options = {**request.options, "job-name": self._spool.job_name}
        if after_checks and (arrays := {job.partition("_")[0] for job in self._of("checking")}):
            options["dependency"] = ":".join(["afterany", *sorted(arrays)])
        while shares := request.shared_out(list(work), room):
            jobs = [self._job(stage, {task: work[task] for task in each}) for each in shares]
            minutes, requeues = request.settings.minutes, len(shares[0]) + self.most_tries
            try:
                ids = cluster.submit(jobs, self._spool.logs, minutes, requeues, options)
            except cluster.QueueFullError:
                if not (room := len(shares) // 2):
                    raise
            else:
                for id, tasks in zip(ids, shares, strict=True):
                    self.live[id] = Submitted(
                        stage=stage, tasks=tasks, asked_for=self._asked_for[stage]
                    )
                    self.states[id] = cluster.JobState("PENDING", "None")
                self._spool.save_jobs(self.live)
                return

    def _of(self, stage: Stage) -> Iterator[str]:
        return (id for id, job in self.live.items() if job.stage == stage)

    def _job(self, stage: Stage, work: dict[str, ToCheck]) -> NodeJob:
        request = self.requests[stage]
        plan = self._plan.with_host(allocation=request.allocation)
        limits = request.at_once, self.most_tries
        return NodeJob(self._spool, stage, plan, self.keys, self._just, work, *limits)

    def _cause(self, job: str) -> str:
        state, log = self.states.get(job), self._spool.log(job)
        how = state.reason if state and state.is_stuck else state.name if state else "gone"
        with suppress(OSError), log.open("rb") as file:
            file.seek(max(0, log.stat().st_size - LOG_TAIL_BYTES))
            last = file.read().decode(errors="replace").strip().rpartition("\n")[2]
            return f"job {job}, {how}: {one_line(last)}"
        hint = "" if how == "CANCELLED" else f". Can the nodes write to {self._spool.path}?"
        return f"job {job}, {how}, without a log{hint}"
