"""Listing what needs a person, and recording what they decide."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from grader.actions.runs.editing import Run, editing
from grader.actions.runs.executing import Execution, Graded, grade_students
from grader.actions.runs.recording import Recorder
from grader.actions.runs.updating import Outcome
from grader.batch import Observer
from grader.classroom import resolving
from grader.classroom.gradebook import Gradebook, open_gradebook
from grader.classroom.notices import notices_of
from grader.classroom.resolving import Decision
from grader.model.marks import Mark
from grader.store.locks import sole_grader


def review_run(run: Path) -> Outcome:
    """Return the class as it stands, without changing anything."""
    with open_gradebook(run, writing=False) as (book, rows):
        return Outcome(rows, rows, notices_of(book, rows))


def unpack_hand_in(run: Path, student: str, folder: Path) -> int:
    """Writes the files as they are graded, for a TA to edit, and counts them."""
    with open_gradebook(run, writing=False) as (book, _):
        return resolving.unpack(book, book.students.find(student), folder)


def decide(
    run: Path,
    decision: Decision,
    author: str,
    reason: str,
    execution: Execution,
    observer: Observer,
) -> tuple[Graded, list[Mark]]:
    """Record the decision at once, then regrade what it changed when no other grader is running."""
    with editing(run) as (book, commit):
        versions = {id: each.version for id, each in book.students.by_id.items()}
        start = commit(marks := resolving.marks_for(book, decision, author, reason))
        changed = [id for id, s in book.students.by_id.items() if s.version != versions.get(id)]
        if not _ungraded(book, changed):
            return Graded(start.before, start.after, start.notices, changed, {}), marks
    return grade_changed(run, start, changed, execution, observer), marks


def record_decisions(
    run: Run, decisions: Sequence[Decision], author: str, reason: str
) -> tuple[Outcome, list[Mark]]:
    """Record the decisions as one change. Call `grade_changed` for hand-ins left ungraded."""
    with editing(run) as (book, commit):
        marks = [m for each in decisions for m in resolving.marks_for(book, each, author, reason)]
        return commit(marks), marks


def grade_changed(
    run: Path, start: Outcome, changed: Sequence[str], execution: Execution, observer: Observer
) -> Graded:
    with sole_grader(run):
        with open_gradebook(run, whole=False) as (book, rows):
            recorder, due = Recorder(book, replace(start, after=rows)), _ungraded(book, changed)
            timed = execution.timed and book.register.timed
            execution = replace(execution.as_before(book), timed=timed)
        graded = grade_students(recorder, due, execution, observer)
    return replace(graded, students=[id for id in changed if id in graded.after])


def _ungraded(book: Gradebook, ids: Sequence[str]) -> list[str]:
    students = filter(None, map(book.students.by_id.get, ids))
    return [each.id for each in students if each.uploads and not book.current(each)]
