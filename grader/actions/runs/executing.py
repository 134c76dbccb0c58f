"""Having some of a run's students graded, on this machine or on a cluster."""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from grader.actions.planning import plan_for
from grader.actions.runs.recording import Recorder
from grader.actions.runs.updating import Outcome
from grader.batch import Observer, grade_batch
from grader.classroom.gradebook import Gradebook
from grader.classroom.similarity.published import Published
from grader.judging import Plan
from grader.model.course import is_bundled
from grader.sandbox import WEAK_SANDBOXES
from grader.store.orders import Order
from grader.util.errors import MachineError, UsageError
from grader.util.text import counted


@dataclass(frozen=True)
class OnCluster:
    command: str
    """The shell command that collects the results."""
    detach: bool = False


@dataclass(frozen=True)
class Execution:
    """How hand-ins are to be run."""

    timed: bool = True
    sandbox: str | None = None
    jobs: int | None = None
    cluster: OnCluster | None = None

    def require_possible(self, run: Path) -> None:
        if self.cluster:
            from grader.batch.slurm import require_cluster  # a kit lacks its libraries

            require_cluster(run)

    def as_before(self, book: Gradebook) -> "Execution":
        """Default to the sandbox that graded the run, unless it had none or ran on a cluster."""
        _, first = next(book.folder.records(), (None, None))
        if self.sandbox or self.cluster or not first or first.machine.allocation:
            return self
        used = first.machine.sandbox
        return self if used in ("none", book.course.sandbox.name) else replace(self, sandbox=used)


@dataclass(frozen=True)
class Graded(Outcome):
    students: list[str]
    """The students whom the command was asked to grade."""
    faults: dict[str, str]
    finished: bool = True
    """False if jobs are left in the cluster's queue."""


def grade_students(
    recorder: Recorder,
    ids: Iterable[str],
    execution: Execution,
    observer: Observer,
    *,
    private: Sequence[Path] = (),
    again: bool = False,
    just: Collection[str] = (),
) -> Graded:
    """Grade these students. The caller must hold the grader's lock, but not the run's."""
    book, ids, timed, finished = recorder.book, list(ids), execution.timed, True
    plan = _plan(book, execution, [*private, book.path], observer)
    with recorder.latest():
        hand_ins = book.assembler.hand_ins(filter(None, map(book.students.by_id.get, ids)))
    published = Published(plan.assignment)
    hand_ins = [published.flagged(each, plan.course.hand_ins) for each in hand_ins]
    try:
        if cluster := execution.cluster:
            from grader.batch.slurm import grade_on_slurm

            order = Order(command=cluster.command, again=again, just=sorted(just))
            finished = grade_on_slurm(
                plan, hand_ins, observer, recorder, book.path, order, timed, cluster.detach
            )
        else:
            jobs = execution.jobs
            grade_batch(
                plan, hand_ins, observer, recorder, jobs=jobs, timed=timed, again=again, just=just
            )
    except (KeyboardInterrupt, MachineError):
        stored = f"{book.path} holds {counted(len(book.folder.graded()), 'result')}"
        anew = not execution.cluster and (again or just)
        then = "Some are from earlier runs." if anew else "Run the same command to continue."
        observer.say(f"Stopped early: {stored}. {then}")
        with suppress(MachineError):
            recorder.publish()
        raise
    end = recorder.publish()
    ids = [id for id in ids if id in end.after]
    return Graded(end.before, end.after, end.notices, ids, recorder.faults, finished)


def _plan(
    book: Gradebook, execution: Execution, private: Sequence[Path], observer: Observer
) -> Plan:
    course, name, sandbox = book.course, book.register.assignment, execution.sandbox
    if execution.cluster:
        if not book.settings.slurm:
            raise UsageError(f"{course.path} has no [slurm] table.")
        course = course.with_sandbox(book.settings.slurm.sandbox)
    if warning := WEAK_SANDBOXES.get(sandbox or course.sandbox.name):
        observer.say(warning)
    config = None if is_bundled(course.path) else course.path
    plan = plan_for(course, name, sandbox, private, config, here=not execution.cluster)
    return replace(plan, seed=book.folder.seed(name, None), is_for_a_class=True)
