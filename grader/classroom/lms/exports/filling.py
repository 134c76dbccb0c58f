"""Deciding which cells of an LMS's sheet get a grade, and why the others stay as they are."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from grader.classroom.gradebook import Gradebook
from grader.classroom.lms.exports.forms import Column
from grader.classroom.lms.exports.history import History, is_same
from grader.classroom.lms.exports.matching import MatchedRow
from grader.classroom.rows import NOT_DOWNLOADED, Rows
from grader.classroom.sheets.values import is_number, read_number
from grader.util.errors import UsageError
from grader.util.text import number

EXCUSED, EVERYONE, UNCHANGED = "EX", "all", "the same already"


@dataclass(frozen=True)
class Choices:
    column: str | None = None
    """The title of the grades' column, where that is unclear."""
    out_of: float | None = None
    zero_missing: bool = False
    replace: Collection[str] = ()
    """The students whose grade is written even over an excuse or a grade given by hand."""


@dataclass(frozen=True)
class Cell:
    line: MatchedRow
    old: str
    new: str
    """Empty if the run has no grade for it."""


@dataclass
class Filled:
    title: str
    out_of: float
    changed: list[Cell] = field(default_factory=list)
    kept: list[Cell] = field(default_factory=list)
    """Excuses and grades that a person has entered in the LMS."""
    outdated: list[Cell] = field(default_factory=list)
    """An earlier export gave these a grade that the run no longer has."""
    left: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Who else is left out of the upload, by the reason."""
    lacks_last_export: bool = False


def fill(
    book: Gradebook,
    rows: Rows,
    column: Column,
    lines: Sequence[MatchedRow],
    history: History,
    choices: Choices,
) -> Filled:
    """Choose the grades to write, and note them in `history`, which the caller stores
    afterwards.
    """
    own = book.settings.sections.total
    filled = Filled(column.title, _out_of(column, choices.out_of, own))
    scale = filled.out_of / (own or 1)
    replaced = {book.students.find(id).id for id in choices.replace if id != EVERYONE}
    for line in lines:
        new, why = _grade(book, rows, column, line, choices.zero_missing, scale)
        old, sent = line.grade, history.sent(column, line.person.id)
        cell, written = Cell(line, old, new), None
        is_ours = old.upper() != EXCUSED and any(is_same(old, each) for each in sent)
        is_free = not old or is_ours or EVERYONE in choices.replace or replaced & {*line.students}
        # A sheet that was fetched before the last upload may only seem to be right.
        is_behind = bool(sent) and (is_ours or not old) and not is_same(old, sent[-1])
        filled.lacks_last_export |= is_behind
        if new and is_same(old, new) and not is_behind:
            filled.left[UNCHANGED].append(line.label)
        elif new and is_free:
            filled.changed.append(cell)
            written = new
        elif old and line.students:
            (filled.outdated if is_ours else filled.kept).append(cell)
        if not new:
            filled.left[why].append(line.label)
        history.note(column, line.person.id, old, written)
    listed = {id for line in lines for id in line.students}
    for id, row in rows.items():
        if id not in listed and row.total.score is not None:
            filled.left["not in the sheet"].append(id)
    return filled


def _out_of(column: Column, given: float | None, own: float) -> float:
    maximum = read_number(column.maximum) if is_number(column.maximum) else None
    if not (out_of := given or (maximum if column.maximum else own)):
        raise UsageError(
            f"The maximum of {column.title} is {column.maximum[:40]!r}. Say what it is worth with "
            "--out-of."
        )
    if column.lms == "moodle" and maximum is not None and out_of > maximum:
        raise UsageError(f"Moodle would skip every grade above its maximum of {column.maximum}.")
    return out_of


def _grade(
    book: Gradebook, rows: Rows, column: Column, line: MatchedRow, zero_missing: bool, scale: float
) -> tuple[str, str]:
    """The cell's text, or else the reason why there is none."""

    def of(id: str) -> tuple[str, str]:
        row = rows[id]
        if row.total.score is not None:
            return number(row.total.score * scale), ""
        if row.status == "excused" and column.lms == "canvas":
            return EXCUSED, ""
        if row.status != "missing":
            return "", "without any mark yet" if row.status == "graded" else row.status
        if line.person.handed_in or book.students.by_id[id].person.handed_in:
            return "", NOT_DOWNLOADED
        return ("0", "") if zero_missing else ("", "missing")

    found = set(map(of, line.students)) or {("", "not in this run")}
    return found.pop() if len(found) == 1 else ("", "differing within the group")
