"""Running students or checks again, and scoring again without running anything."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.actions.runs.executing import Execution, Graded, grade_students
from grader.actions.runs.recording import Recorder
from grader.actions.runs.updating import Outcome, preview, update_run
from grader.batch import Observer
from grader.classroom.gradebook import Gradebook, open_gradebook
from grader.classroom.integrity import require_uploads
from grader.classroom.notices import concerned_by, notices_of, zone_notices
from grader.classroom.roster import load_roster
from grader.classroom.rows import Rows
from grader.model.course import AssignmentSettings, suggestion
from grader.model.marks import Mark
from grader.store.locks import sole_grader
from grader.store.orders import open_orders
from grader.store.run_folder import holds_a_run, no_run
from grader.util.errors import UsageError
from grader.util.text import counted, listed


def regrade_run(
    run: Path,
    execution: Execution,
    observer: Observer,
    author: str,
    reason: str = "",
    *,
    only: Sequence[str] = (),
    checks: Sequence[str] = (),
    config: Path | None = None,
) -> Graded:
    """`checks` may also name rules and benchmarks, or `performance` for all benchmarks."""
    execution.require_possible(run)
    if not holds_a_run(run):
        raise no_run(run)
    with sole_grader(run):
        with open_gradebook(run, whole=False) as (book, before):
            book.reread_course(config)
            just = _enabled(book.settings, checks, execution.timed)
            students = list(map(book.students.find, only or book.students.by_id))
            for student in (each for each in students if only and not each.uploads):
                raise UsageError(
                    f"{run} holds no upload of {student.id}. Give it to `grader grade`."
                )
            require_uploads(run, book.register.uploads)
            book.require_results(students)
            new = _not_under_way(book, [s.id for s in students if s.uploads], just, execution)
            marks = [book.marker(s, author, reason).mark("regrade", items=just) for s in students]
            if new and execution.cluster:
                observer.say(f"A new regrade of {counted(len(new), 'student')}.")
            if execution.timed:
                book.note_timed()
            recorder = Recorder(book, update_run(book, before))
            ids, execution = [each.id for each in students], execution.as_before(book)
        try:
            graded = grade_students(recorder, ids, execution, observer, again=not just, just=just)
        finally:
            logged = _log_what_ran(recorder, marks, before)
        return replace(graded, after=logged.after) if logged else graded


def rescore_run(
    run: Path,
    config: Path | None = None,
    roster: Path | None = None,
    time_zone: str | None = None,
    dry_run: bool = False,
) -> tuple[Outcome, list[str]]:
    """Score the run with the current course file. Also return notices about the roster's times."""
    people = load_roster(roster, time_zone)
    with open_gradebook(run, writing=not dry_run) as (book, before):
        book.reread_course(config)
        if people:
            book.enrol(people)
        if dry_run:
            outcome = Outcome(before, rows := preview(book), notices_of(book, rows))
        else:
            outcome = update_run(book, before, all_pages=True)
        return outcome, zone_notices(book, people)


def _enabled(settings: AssignmentSettings, names: Sequence[str], timed: bool) -> list[str]:
    benchmarks = list(settings.enabled_benchmarks)
    known = [*settings.enabled_checks, *settings.enabled_rules, *benchmarks]
    just = [each for name in names for each in (benchmarks if name == "performance" else [name])]
    for name in set(just) - set(known):
        raise UsageError(f"There is no enabled check {name}{suggestion(name, known)}.")
    if not timed and set(just) & set(benchmarks):
        raise UsageError("A benchmark is timed, so leave out --no-perf.")
    return just


def _not_under_way(
    book: Gradebook, ids: Sequence[str], just: Sequence[str], execution: Execution
) -> set[str]:
    """Leave out students whom the same regrade is already running for, and refuse a
    different one.
    """
    new = set(ids)
    for order in (each for each in open_orders(book.path) if each.is_regrade):
        held = set(concerned_by(book, [order]))
        concerned = [id for id in ids if id in held]
        if concerned and (not execution.cluster or set(order.just) != set(just)):
            raise UsageError(
                f"Another regrade of {listed(concerned)} is on the cluster. End it with "
                f"`grader jobs RUN --cancel`, or collect it first:\n  {order.command}"
            )
        new -= held
    return new


def _log_what_ran(recorder: Recorder, marks: Sequence[Mark], before: Rows) -> Outcome | None:
    """A regrade on a cluster is logged once, by the command that collects the last of it."""
    with recorder.latest() as book:
        waiting = concerned_by(book, (each for each in open_orders(book.path) if each.is_regrade))
        done = recorder.graded_anew - set(waiting)
        if not (ran := [mark for mark in marks if mark.student in done]):
            return None
        book.add_marks(ran)
        return update_run(book, before)
