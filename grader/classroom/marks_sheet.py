"""Marks from a sheet. A blank cell says nothing, and a single mistake refuses the file."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from grader.classroom import grade_sheet as grades
from grader.classroom.gradebook import Gradebook
from grader.classroom.marks_columns import Column, header_fitness, items_of, read_columns
from grader.classroom.rows import Rows, StudentRow
from grader.classroom.sheets import lms
from grader.classroom.sheets.table import file_content, read_sheet
from grader.classroom.sheets.values import is_number, read_number, read_yes
from grader.classroom.stale_marks import SheetMark, value_of
from grader.classroom.student import Student
from grader.model.marks import PERSONAL, Mark
from grader.model.people import NAME_GAP, unaccented
from grader.model.results import SECTIONS
from grader.util.errors import UsageError
from grader.util.text import listed, number, squashed

MOST_PROBLEMS = 20
# The columns of grades.csv in which a TA might try to give a mark, and the ones that would do it.
COMPUTED = {
    **{name: f"override {name}" for name in (*SECTIONS[:2], "total")},
    **{"status": "excused", "days_late": "submitted", "findings": "comment"},
}
Cells = Mapping[str, str]


def read_marks(
    book: Gradebook, rows: Rows, paths: Sequence[Path], author: str, reason: str
) -> tuple[list[Mark], list[Mark]]:
    """Return the sheets' new marks, and those of their marks that later ones have replaced."""
    found: dict[object, SheetMark] = {}
    problems: list[str] = []
    for new in (m for path in paths for m in _read(book, rows, path, author, reason, problems)):
        mark, student = new.mark, book.students.by_id[new.mark.student]
        whose = student.id if mark.kind in PERSONAL else student.group[0]
        first = found.setdefault((whose, mark.slot), new)
        if value_of(first.mark) != value_of(mark):
            what = f"{student.id}, or their group, another {mark.target or mark.kind}"
            problems.append(f"{new.place}: {first.place} gives {what}.")
    if problems:
        more = [f"... and {len(problems) - MOST_PROBLEMS} more"] * (len(problems) > MOST_PROBLEMS)
        raise UsageError("\n".join(["Nothing was recorded.", *problems[:MOST_PROBLEMS], *more]))
    news, outdated = list[Mark](), list[Mark]()
    for each in found.values():
        student = book.students.by_id[each.mark.student]
        if each.is_outdated(student):
            outdated.append(each.mark)
        elif not each.is_known(student):
            news.append(each.mark)
    return news, outdated


def _read(
    book: Gradebook, rows: Rows, path: Path, author: str, reason: str, problems: list[str]
) -> Iterator[SheetMark]:
    fitness = partial(header_fitness, book.settings)
    sheet = read_sheet(str(path), file_content(path), fitness, "a column called student or id")
    columns = read_columns(sheet, book.settings)
    # A pipe has no modification time.
    saved = (
        datetime.fromtimestamp(path.stat().st_mtime, UTC) if path.is_file() else datetime.now(UTC)
    )
    for row in sheet.rows:
        cells = {column.name: row[at] for at, column in enumerate(columns) if row[at]}
        try:
            student = _student(book, cells)
            _require_unchanged(rows[student.id], cells)
            marks = list(_marks(book, student, columns, cells, author, reason))
        except UsageError as error:
            problems.append(f"{sheet.where(row)}: {error}")
            continue
        dealt = student.standing.of_kind("marker").get("") if _is_from_split(columns) else None
        as_of = min(saved, dealt.at) if dealt else saved
        for mark in marks:
            names_its_upload = "upload" in cells and mark.kind == "documentation"
            yield SheetMark(mark, sheet.where(row), as_of, names_its_upload)


def _is_from_split(columns: Sequence[Column]) -> bool:
    return any(each.name == "page" for each in columns)


def _student(book: Gradebook, cells: Cells) -> Student:
    """Return the student of a row. All the ids and names in the row must agree."""
    if not (ids := _filled(cells, lms.ID_TITLES)):
        raise UsageError("it names no student.")
    student = book.students.find(ids[0])
    names = _filled(cells, lms.NAME_TITLES)
    names += filter(None, [" ".join(_filled(cells, lms.FIRST_NAME_TITLES + lms.LAST_NAME_TITLES))])
    for text in (*ids[1:], *names):
        fitting = book.students.matching(text) or book.students.named(text)
        if fitting and student.id not in fitting:
            raise UsageError(f"{ids[0]} is not {text}, who has the id {listed(fitting)}.")
    own = student.person
    for name in names if own.name else ():
        if not (own.may_be_called(name) or _words(name) & _words(f"{own.name} {own.group}")):
            raise UsageError(f"{ids[0]} is {own.name}, and not {name}.")
    return student


def _filled(cells: Cells, titles: Sequence[str]) -> list[str]:
    return [cells[title] for title in map(squashed, titles) if title in cells]


def _words(name: str) -> set[str]:
    return set(map(unaccented, NAME_GAP.split(name))) - {""}


def _require_unchanged(row: StudentRow, cells: Cells) -> None:
    """Refuse an edit to a computed column in a copy of grades.csv, since it would not count."""
    if not (given := [title for title in COMPUTED if squashed(title) in cells]):
        return
    now = {title: {cell} for title, cell in zip(grades.TITLES, grades.cells(row), strict=True)}
    if (marked := row.sections.get("documentation")) and marked.score and row.total.score:
        now["total"].add(number(row.total.score - marked.score))  # as it was before the marking
    for title in given:
        cell = cells[squashed(title)]
        if (number(read_number(cell)) if is_number(cell) else cell) not in now[title]:
            raise UsageError(
                f"{title} is computed, and is not {cell[:40]} in the run. Remove that column, or "
                f'give the mark in one called "{COMPUTED[title]}".'
            )


def _marks(
    book: Gradebook, student: Student, columns: list[Column], cells: Cells, author: str, reason: str
) -> Iterator[Mark]:
    author = cells.get("author") or cells.get("marker") or author
    marker, upload = (
        book.marker(student, author, cells.get("reason") or reason),
        cells.get("upload"),
    )
    items, marks = set(map(squashed, items_of(book.settings))), list[Mark]()
    comments = [marker.comment(text) for text in _filled(cells, ("comment", "comments"))]
    for column in (each for each in columns if each.name in cells):
        title, text = column.name, cells[column.name]
        if title in items:
            marks.append(marker.documentation(title, text, upload))
        elif title.startswith("override"):
            marks.append(marker.override(title.removeprefix("override"), text))
        elif title == "extension":
            marks.append(marker.extension(text, column.unit))
        elif title == "submitted":
            marks.append(marker.submitted(text, upload, column.unit))
        elif title == "excused" and _says_yes(text):
            marks.append(marker.excused())
    marker.require_apart(marks)
    # Such a sheet gives a whole group one row.
    for id in student.group if _is_from_split(columns) else [student.id]:
        yield from (comment.model_copy(update={"student": id}) for comment in comments)
    yield from marks


def _says_yes(text: str) -> bool:
    try:
        return read_yes(text)
    except ValueError as error:
        raise UsageError(f"excused: {error}.") from None
