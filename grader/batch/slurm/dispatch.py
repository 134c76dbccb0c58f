"""Running a batch on the cluster. All state is on disk, so the grader may be killed at any time."""

import hashlib
import json
import signal
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from grader.batch.backlog import Backlog, Observer, ResultStore, sort_out
from grader.batch.passes import ToCheck
from grader.batch.slurm import cluster
from grader.batch.slurm.overview import cancel_run, queue_in_words
from grader.batch.slurm.request import gpus_for
from grader.batch.slurm.spool import STAGES, Spool, Stage
from grader.batch.slurm.submitting import Ended, JobQueue
from grader.batch.venue import Venue
from grader.intake import HandIn
from grader.judging import Plan, due_benchmarks
from grader.judging.check_pass import blank_findings
from grader.model.course import Slurm
from grader.model.results import Findings, Keys
from grader.sandbox.apptainer import require_image
from grader.sandbox.gpu import NoGpu
from grader.store.orders import Order, open_orders, student_of, take_over
from grader.util.errors import MachineError, UsageError
from grader.util.text import counted, listed

PATIENCE_SECONDS = 900
# Slurm and submitit read these as patterns in the name of a log.
UNFIT_IN_A_PATH = "%\\\n'\""


def require_cluster(run: Path) -> None:
    for mark in set(UNFIT_IN_A_PATH) & set(str(run.resolve())):
        raise UsageError(
            f"Slurm cannot write logs under {run}, because of the {mark!r} in its path."
        )
    cluster.require_slurm()


def grade_on_slurm(
    plan: Plan,
    hand_ins: Sequence[HandIn],
    observer: Observer,
    results: ResultStore,
    run: Path,
    order: Order,
    timed: bool,
    detach: bool,
) -> bool:
    """Grade like `grade_batch`, but on Slurm. Return False if jobs are left in the queue."""
    slurm, spool = plan.settings.slurm, Spool(run)
    assert slurm is not None
    if plan.course.sandbox.name == "apptainer":
        require_image(plan.course.sandbox.apptainer_image)
    if plan.assignment.needs_gpu and not gpus_for(plan, slurm):
        plan = plan.with_host(gpu=NoGpu("slurm.gpus is 0"))
    jobs = JobQueue(spool, plan, slurm, order.just)
    venue = Venue(jobs.requests["timing"].cores, allocation=jobs.requests["timing"].allocation)
    if spared := set(_in_other_regrades(run, order, hand_ins, jobs.keys)):
        observer.say(f"Left to the regrade that `grader jobs` shows: {listed(sorted(spared))}")
        hand_ins = [each for each in hand_ins if each.student not in spared]
    earlier = None if order.again else results
    backlog = sort_out(plan, hand_ins, venue, earlier, results.store, timed, order.just)
    if not order.just:
        observer.keep(backlog.finished, checked=len(backlog.to_time))

    tasks = {each.student: _task(each, jobs.keys, order) for each in hand_ins}
    spool.open()
    dispatcher = _Dispatcher(plan, slurm, spool, jobs, results, observer, order, tasks, timed)
    # Logging out may send SIGTERM. Only Ctrl-C means that the work is no longer wanted.
    before = signal.signal(signal.SIGTERM, _leave_running)
    try:
        dispatcher.take(backlog)
        return dispatcher.see_through(detach)
    except UsageError:
        dispatcher.note_refusal()
        raise
    except _TerminatedError:
        observer.say("The jobs go on.")
        raise
    except KeyboardInterrupt:
        observer.say(f"Cancelled {counted(cancel_run(run), 'job')}.")
        raise
    finally:
        signal.signal(signal.SIGTERM, before)


class _TerminatedError(KeyboardInterrupt):
    pass


def _leave_running(*_: object) -> None:
    raise _TerminatedError


def _task(hand_in: HandIn, keys: Keys, order: Order) -> str:
    work = [hand_in.preparation.version, keys.model_dump(), order.just, order.again]
    return f"{hand_in.student}.{hashlib.sha256(json.dumps(work).encode()).hexdigest()[:12]}"


def _in_other_regrades(
    run: Path, own: Order, hand_ins: Sequence[HandIn], keys: Keys
) -> Iterator[str]:
    """Yield the students whom another open regrade covers, with the same upload and course."""
    for order in open_orders(run):
        if order.is_regrade and not order.does_the_same_as(own):
            tasks = set(order.tasks)
            yield from (each.student for each in hand_ins if _task(each, keys, order) in tasks)


class _Dispatcher:
    def __init__(
        self,
        plan: Plan,
        slurm: Slurm,
        spool: Spool,
        jobs: JobQueue,
        results: ResultStore,
        observer: Observer,
        order: Order,
        tasks: dict[str, str],
        timed: bool,
    ) -> None:
        self._plan, self._slurm, self._spool, self._jobs = plan, slurm, spool, jobs
        self._results, self._observer, self._task_of, self._timed = results, observer, tasks, timed
        self._order, self._own = order, set(tasks.values())
        self._redone: set[str] = set()
        """The students for whom this command has work."""
        self._waiting: dict[Stage, dict[str, ToCheck]] = {stage: {} for stage in STAGES}
        self._causes: dict[str, str] = {}
        self._gave_up, self._said = False, ""

    def take(self, backlog: Backlog) -> None:
        for work in backlog.to_check:
            self._await("checking", work)
        for hand_in, findings in backlog.to_time:
            self._spool.offer_for_timing(self._task_of[hand_in.student], findings)
            self._await("timing", ToCheck(hand_in))
        begun = {task for order in open_orders(self._spool.run) for task in order.tasks}
        self._note_order({*(self._task_of[id] for id in self._redone), *(begun & self._own)})

    def note_refusal(self) -> None:
        if accepted := self._own_jobs():
            self._observer.say(f"In the queue all the same: {counted(len(accepted), 'job')}.")
        else:
            self._note_order(set())

    def _note_order(self, tasks: set[str]) -> None:
        order = self._order.model_copy(update={"tasks": sorted(tasks)})
        take_over(self._spool.run, order, set(self._task_of))

    def see_through(self, detach: bool) -> bool:
        answered = time.monotonic()
        while True:
            try:
                news = self._step()
                answered = time.monotonic()
            except cluster.UnreachableError as error:
                if detach or time.monotonic() - answered > PATIENCE_SECONDS:
                    raise
                news = f"Waiting for Slurm. {error}"
            waiting = any(self._waiting.values())
            if not waiting and (detach or not self._own_jobs()):
                self._tidy_up()
                return True
            if waiting and news != self._said:
                self._observer.say(news)
                self._said = news
            if detach:
                return False
            time.sleep(self._slurm.poll_seconds)

    def _step(self) -> str:
        # Read the queue first, so that a job seen to have ended has written all its results.
        ended = self._jobs.look()
        self._collect()
        if self._spool.cancelled:
            cluster.cancel(self._jobs.live)
            self._spool.note_cancelled()
            raise MachineError("The run was cancelled by another command.")
        for each in ended:
            self._account_for(each)
        self._give_up()
        self._clear_the_queue()
        full = ""
        try:
            self._submit()
        except cluster.QueueFullError:
            full = " The queue takes no more of your jobs for now."
        return queue_in_words(self._jobs.live, self._jobs.states) + full

    def _clear_the_queue(self) -> None:
        own = self._own_jobs()
        queued = [id for id in own if self._jobs.states[id].name == "PENDING"]
        cluster.cancel([id for id in own if id not in queued and self._is_useless(id)])
        # Resubmit all queued jobs or none, since timing jobs wait for checking jobs by id.
        anew = any(map(self._jobs.asks_otherwise, queued))
        self._jobs.withdraw([id for id in queued if anew or self._is_useless(id)])

    def _await(self, stage: Stage, work: ToCheck) -> None:
        self._waiting[stage][self._task_of[work.hand_in.student]] = work
        self._redone.add(work.hand_in.student)
        self._observer.expect(stage, 1)

    def _collect(self) -> None:
        for stage in STAGES:
            for task in sorted(self._spool.done(stage) & self._waiting[stage].keys()):
                if findings := self._spool.findings(stage, task):
                    self._finish(stage, task, findings)

    def _finish(self, stage: Stage, task: str, findings: Findings) -> None:
        work = self._waiting[stage].pop(task)
        self._observer.advance(stage, self._results.store(work.hand_in, findings))
        if stage == "checking" and self._timed and due_benchmarks(self._plan, findings):
            self._await("timing", work)

    def _account_for(self, ended: Ended) -> None:
        stage = ended.job.stage
        left = [task for task in ended.job.tasks if task in self._waiting[stage]]
        for task in left:
            self._causes[task] = ended.cause
            if not ended.started:
                self._spool.count_try(stage, task)
        if left:
            self._observer.say(f"{counted(len(left), 'hand-in')} left over from {ended.cause}")

    def _give_up(self) -> None:
        for stage in STAGES:
            for task in sorted(self._waiting[stage].keys() - self._jobs.held(stage)):
                if (tries := self._spool.tries(stage, task)) >= self._jobs.most_tries:
                    self._finish(stage, task, self._with_fault(stage, task, tries))
                    self._gave_up = True

    def _with_fault(self, stage: Stage, task: str, tries: int) -> Findings:
        hand_in, earlier = self._waiting[stage][task]
        so_far = self._spool.findings("checking", task) or earlier
        last = f" The last was {self._causes[task]}" if task in self._causes else ""
        fault = f"{counted(tries, 'job')} on the cluster ended before the {stage} did.{last}"
        return (so_far or blank_findings(self._plan, hand_in)).model_copy(update={"fault": fault})

    def _wanted(self, stage: Stage) -> dict[str, ToCheck]:
        """Return a stage's tasks. Timing is queued behind the checks, so the grader may exit."""
        ahead = stage == "timing" and self._timed and not self._plan.host.no_gpu
        ahead = ahead and bool(self._plan.settings.enabled_benchmarks)
        return self._waiting[stage] | (self._waiting["checking"] if ahead else {})

    def _submit(self) -> None:
        for stage in STAGES:
            held = self._jobs.held(stage)
            if free := {
                task: each for task, each in self._wanted(stage).items() if task not in held
            }:
                unchecked = free.keys() & self._waiting["checking"].keys()
                if stage == "checking" or unchecked <= self._jobs.held("checking"):
                    self._jobs.submit(
                        stage, free, after_checks=stage == "timing" and bool(unchecked)
                    )

    def _is_outdated(self, task: str) -> bool:
        return task not in self._own and student_of(task) in self._redone

    def _own_jobs(self) -> list[str]:
        """Return this command's jobs, without those that also serve another command."""
        return [
            id
            for id, job in self._jobs.live.items()
            if (self._timed or job.stage == "checking")
            and all(task in self._own or self._is_outdated(task) for task in job.tasks)
        ]

    def _is_useless(self, id: str) -> bool:
        job = self._jobs.live[id]
        # A running job that has just done its last task is left to exit by itself.
        idle = self._jobs.states[id].name == "PENDING" or all(map(self._is_outdated, job.tasks))
        return idle and self._wanted(job.stage).keys().isdisjoint(job.tasks)

    def _tidy_up(self) -> None:
        """Remove stored work from the spool, but keep what a later command will collect."""
        own_jobs = self._own_jobs()
        others = {id: job for id, job in self._jobs.live.items() if id not in own_jobs}
        kept = {task for job in others.values() for task in job.tasks}
        kept |= set() if self._timed else self._spool.done("timing")
        with suppress(cluster.UnreachableError):
            cluster.cancel(own_jobs)
        ours = (
            task for task in self._spool.tasks() if task in self._own or self._is_outdated(task)
        )
        self._spool.forget(set(ours) - kept)
        self._spool.save_jobs(others)
        self._note_order(set())
        self._spool.close(others, keep_logs=self._gave_up)
