"""One table for the runs of a term, and a budget of free late days across them."""

import os
from collections.abc import Hashable, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

from grader.actions.runs.updating import preview, update_run
from grader.classroom.gradebook import Gradebook, open_gradebook
from grader.classroom.register import Term
from grader.classroom.rows import Need, Rows
from grader.classroom.term import Ledger, TermRun
from grader.model.course import Deadline
from grader.model.scoring.lateness import costly_days
from grader.reports.term import term_sheet
from grader.store.files import write_atomically
from grader.store.run_folder import CLASS_FILE, MARKS_FILE, RunFolder, holds_a_run
from grader.util.errors import UsageError
from grader.util.text import listed

OUTDATED = "an earlier run has taken other late days since `grader term`, so run that again"
IN_DOUBT = "an earlier hand-in's time is unknown, and may take free late days"


def count_term(
    paths: Sequence[Path], free_days: int | None, anew: bool = False, dry_run: bool = False
) -> Ledger:
    """The days are spent in the order of the deadlines. Each run keeps what it needs to know."""
    runs, budgets = _in_order(paths, anew)
    if free_days is None and len(budgets) > 1:
        raise UsageError(
            "These runs have different budgets of free late days. Choose one with --free-days."
        )
    ledger = Ledger(max(budgets, default=0) if free_days is None else free_days)
    for path in runs:
        with open_gradebook(path, writing=not dry_run) as (book, before):
            spent, _ = ledger.enter(_term_run(book, before))
            ways = [os.path.relpath(each, path) for each in runs]
            term = Term(runs=ways, free_days=ledger.free_days, spent_before=spent)
            is_known = term == book.register.term
            ledger.is_in_force &= is_known or not dry_run
            book.join_term(term)
            rows = preview(book) if dry_run or is_known else update_run(book, before).after
            ledger.runs[-1] = replace(ledger.runs[-1], rows=rows)
    return ledger


def runs_of_term(book: Gradebook) -> list[Path]:
    ways, here = book.register.term.runs if book.register.term else (), book.path.resolve()
    return [(here / way).resolve() for way in ways]


def with_term_needs(book: Gradebook, rows: Rows) -> Rows:
    """A late student's grade is not final while the days that they had left may be wrong."""
    term, runs = book.register.term, runs_of_term(book)
    if not (term and term.free_days and all(map(holds_a_run, runs))):
        return rows  # a run that was copied alone keeps the days that it was told of
    ledger = Ledger(term.free_days)
    for path in runs[: term.runs.index(".")]:
        ledger.enter(_earlier_run(path, _stamp(path)))
    spent, in_doubt = ledger.enter(this := _term_run(book, rows))
    late = [id for id, days in this.costly_days.items() if days]
    why = {id: IN_DOUBT for id in late if id in in_doubt}
    why |= {id: OUTDATED for id in late if spent.get(id) != term.spent_before.get(id)}
    needs = {id: [*rows[id].needs, Need("pending", each)] for id, each in why.items()}
    return rows | {id: replace(rows[id], needs=each) for id, each in needs.items()}


@lru_cache(maxsize=32)
def _earlier_run(path: Path, stamp: Hashable) -> TermRun:
    """Read an earlier run, cached by its stamp because the desk asks on every page."""
    with open_gradebook(path, writing=False) as (book, rows):
        return _term_run(book, rows)


def _stamp(run: Path) -> Hashable:
    """Return a value that changes with the run's files, since each is rewritten under a
    new inode.
    """
    states = [path.stat() for name in (CLASS_FILE, MARKS_FILE) for path in run.glob(name)]
    results = RunFolder(run).result_stamps()
    return *((each.st_ino, each.st_mtime_ns) for each in states), *sorted(results.items())


def write_term(ledger: Ledger, out: Path) -> None:
    if any(RunFolder(run.path).owns(out) for run in ledger.runs):
        raise UsageError(f"{out} is part of a run. Choose another place.")
    write_atomically(out, term_sheet(ledger), access=RunFolder(ledger.runs[-1].path).access)


def _in_order(paths: Sequence[Path], anew: bool) -> tuple[list[Path], set[int]]:
    """Return the runs in deadline order, and the budgets of free days that they were
    given before.
    """
    dues, budgets, known = dict[Path, datetime](), set[int](), set[Path]()
    holders = dict[object, Path]()
    for path in paths:
        with open_gradebook(path, writing=False) as (book, _):
            run, due = path.resolve(), _due(book.settings.deadline)
            dues[run] = due
            uploads = frozenset(upload.id for upload in book.register.uploads)
            if uploads and (other := holders.setdefault((due, uploads), run)) != run:
                raise UsageError(f"{path} and {other} hold the same hand-ins. Name only one.")
            if (term := book.register.term) and term.free_days and not anew:
                budgets.add(term.free_days)
                known.update(runs_of_term(book))
    if left_out := sorted(map(str, known - dues.keys())):
        raise UsageError(
            f"These runs share their late days with {listed(left_out)}. Name that too, or give "
            "--anew to count without it."
        )
    return sorted(dues, key=dues.__getitem__), budgets


def _due(deadline: Deadline) -> datetime:
    """A run without a deadline comes last."""
    if not (deadline.due and deadline.time_zone):
        return datetime.max.replace(tzinfo=UTC)
    return deadline.on_the_wall(deadline.due).replace(tzinfo=ZoneInfo(deadline.time_zone))


def _term_run(book: Gradebook, rows: Rows) -> TermRun:
    students, settings = book.students.by_id, book.settings
    days = {id: costly_days(each.standing, settings.deadline) for id, each in students.items()}
    people = [each.person for each in students.values()]
    return TermRun(book.path.resolve(), settings.sections.total, people, rows, days)
