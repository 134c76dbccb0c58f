"""What each column of a marks sheet means. A title that is not understood whole is refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from grader.classroom import grade_sheet as grades
from grader.classroom.marking import DAYS_IN
from grader.classroom.sheets import lms
from grader.classroom.sheets.table import Sheet, SheetRow
from grader.classroom.sheets.values import read_number, read_zone
from grader.model.course import AssignmentSettings, suggestion
from grader.model.scoring.points import most_points, rubric_shares
from grader.util.errors import UsageError
from grader.util.text import listed, number, squashed

OWN_TITLES = (
    *("author", "marker", "reason", "comment", "comments"),
    *("extension", "submitted", "upload", "excused"),
)
# As in the sheets that the grader writes. None of them is a mark.
NO_MARKS = {*map(squashed, (*grades.TITLES, "page", "")), *lms.KNOWN_IDS, *lms.KNOWN_OTHERS}
MAXIMUM = re.compile(r"(?:out of|of|max\.?|/|0 ?-)? ?(\d{1,9}(?:[.,]\d+)?)? ?(?:points?|pts\.?)?")


@dataclass(frozen=True)
class Column:
    name: str
    """The title's letters and digits, without the part in brackets."""
    unit: str
    """What the brackets say."""


def bare(title: str) -> str:
    return squashed(title.partition("(")[0])


def items_of(settings: AssignmentSettings) -> list[str]:
    return [*settings.enabled_rubric, "documentation"]


def header_fitness(settings: AssignmentSettings, row: SheetRow, _: SheetRow) -> int:
    titles = set(map(bare, row.cells))
    return len(titles & (lms.KNOWN_IDS | _meaningful(settings))) if titles & lms.KNOWN_IDS else 0


def read_columns(sheet: Sheet, settings: AssignmentSettings) -> list[Column]:
    """A misspelt column must not lose its marks unnoticed."""
    names, items = list(map(bare, sheet.header.cells)), items_of(settings)
    marks = {n for n in names if n in _meaningful(settings) or n.startswith("override")}
    columns = [
        Column(n, sheet.header[at].partition("(")[2].strip(" )")) for at, n in enumerate(names)
    ]
    for at, column in enumerate(columns):
        title = sheet.header[at]
        if column.name in marks and names.count(column.name) > 1:
            raise UsageError(f"{sheet.name} has two columns called {title}. Remove one.")
        if not column.name and any(row[at] for row in sheet.rows):
            raise UsageError(f"{sheet.name}: column {at + 1} has values, but no title.")
        if column.name not in marks | NO_MARKS:
            known = [*items, *OWN_TITLES, "override total"]
            hint = suggestion(title.lower(), known) or f". Known are {listed(known, 20)}"
            raise UsageError(f"{sheet.name}: unknown column {title}{hint}.")
        for problem in _misfits(column, title, settings) if column.name in marks else ():
            raise UsageError(f"{sheet.name} has the column {title}, {problem}.")
    if not marks:
        raise UsageError(f"{sheet.name} has no column of marks, such as {listed(items)}.")
    return columns


def _meaningful(settings: AssignmentSettings) -> set[str]:
    return set(map(squashed, (*OWN_TITLES, *items_of(settings))))


def _misfits(column: Column, title: str, settings: AssignmentSettings) -> Iterator[str]:
    maximums = rubric_shares(settings) | {"documentation": settings.sections.documentation}
    maximums |= {f"override {name}": most for name, most in most_points(settings, ()).items()}
    most = {squashed(name): number(points) for name, points in maximums.items()}.get(column.name)
    unit = column.unit.lower()
    if "%" in title:
        yield "but marks are given in points"
    elif most and (match := MAXIMUM.fullmatch(unit)):
        if match[1] and number(read_number(match[1])) != most:
            yield f"which is now out of {most}"
    elif unit and not (column.name == "extension" and unit in DAYS_IN):
        if column.name not in ("extension", "submitted"):
            yield "and the words in its brackets are not understood. Remove them"
        elif not _is_zone(column.unit):
            length = "days, hours or " * (column.name == "extension")
            yield f"but its brackets can only hold {length}a zone such as UTC+2 or Europe/Berlin"


def _is_zone(text: str) -> bool:
    try:
        read_zone(text)
    except ValueError:
        return False
    return True
