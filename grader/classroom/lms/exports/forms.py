"""What each LMS's importer reads of its grade sheet. An upload holds that and no more."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from grader.classroom.sheets.lms import BRIGHTSPACE_IDS, Lms, lists_groups, lms_of, student_rows
from grader.classroom.sheets.table import Sheet, SheetRow, as_text
from grader.classroom.sheets.worksheet import WorksheetColumns
from grader.util.errors import UsageError
from grader.util.text import listed, squashed

CANVAS_ASSIGNMENT = re.compile(r"(.+) \((\d+)\)")
BRIGHTSPACE_ITEM = re.compile(
    r"(.+?)\s+Points\s+Grade\s*(?:<.*?MaxPoints:([\d.,]+).*>|<.*>)?", re.I
)


@dataclass(frozen=True)
class Column:
    """One assignment's grades in an LMS."""

    lms: Lms
    title: str
    place: str
    """What tells it from every other, also in a sheet that is fetched later."""
    maximum: str


@dataclass(frozen=True)
class Form:
    grades: Column
    sheet: Sheet
    column: int
    """That of the grades."""
    kept: Sequence[int]
    """The columns that are uploaded."""
    top: list[list[str]]
    """The rows above the students'."""
    delimiter: str = ","
    ending: Sequence[str] = ()
    """The cells that end each student's row."""

    def upload(self, grades: Iterable[tuple[SheetRow, str]]) -> bytes:
        """Each LMS leaves alone the grade of a student who has no row."""
        rows = self.top + [
            [self._spelt(grade) if at == self.column else _as_text(row[at]) for at in self.kept]
            + [*self.ending]
            for row, grade in grades
        ]
        numbered = [SheetRow(number, cells) for number, cells in enumerate(rows, 1)]
        return replace(self.sheet, all_rows=numbered, delimiter=self.delimiter).as_bytes()

    def _spelt(self, grade: str) -> str:
        """Sakai writes semicolons where it expects decimal commas."""
        return grade.replace(".", ",") if self.delimiter == ";" else grade


def form_of(sheet: Sheet, wanted: str, column: str | None, assignment: str) -> Form:
    """`column` is the title of the grades' column, if a TA has named it."""
    if (lms := lms_of(sheet)) != wanted:
        other = f" It looks like {lms.title()}'s." if lms else ""
        raise UsageError(
            f"{sheet.name} is not a grade sheet as {wanted.title()} exports it.{other}"
        )
    if lms == "canvas":
        return _canvas(sheet, column or assignment)
    if lms == "brightspace":
        return _brightspace(sheet, column, assignment)
    return _moodle(sheet, column) if lms == "moodle" else _sakai(sheet, column)


def _canvas(sheet: Sheet, title: str) -> Form:
    """Canvas would restore any other assignment's grades to what this sheet has."""
    students = range(sheet.titles.index("section") + 1)
    points = [row for row in sheet.rows if squashed(row[0]) == "pointspossible"][:1]
    graded = [
        at
        for at in range(len(students), len(sheet.titles))
        if sheet.titles[at] and not any(squashed(row[at]) == "readonly" for row in points)
    ]
    at = _titled(sheet, title, graded)
    numbered, kept = CANVAS_ASSIGNMENT.fullmatch(sheet.header[at]), [*students, at]
    top = [[sheet.header[each] for each in kept]]
    top += [[row.cells[0], *(row[each] for each in kept[1:])] for row in points]
    place = numbered[2] if numbered else sheet.titles[at]
    grades = Column("canvas", sheet.header[at], place, "".join(row[at] for row in points))
    return Form(grades, sheet, at, kept, top)


def _brightspace(sheet: Sheet, title: str | None, assignment: str) -> Form:
    """Its importer takes ids but no names, and would make a new item of an unknown title."""
    columns = enumerate(map(BRIGHTSPACE_ITEM.fullmatch, map(str.strip, sheet.header.cells)))
    items = {at: match for at, match in columns if match}
    wanted = squashed(title or assignment)
    named = [at for at, item in items.items() if wanted in (squashed(item[1]), sheet.titles[at])]
    if len(found := named or ([] if title else list(items))) != 1:
        names = listed([item[1] for item in items.values()], 40) or "it has no Points Grade"
        raise UsageError(f"Name the item of {sheet.name} to fill with --column: {names}.")
    at, ids = found[0], {name: sheet.column(name) for name in sorted(BRIGHTSPACE_IDS)}
    titles = {each: name for name, each in ids.items() if each is not None}
    kept, top = [*titles, at], [[*titles.values(), sheet.header[at], "End-of-Line Indicator"]]
    grades = Column("brightspace", items[at][1], squashed(items[at][1]), items[at][2] or "")
    return Form(grades, sheet, at, kept, top, ending=["#"])


def _moodle(sheet: Sheet, title: str | None) -> Form:
    """The last columns hold comments, which Moodle would write over with this plainer copy."""
    columns, every = WorksheetColumns.of(sheet), range(1, len(sheet.titles))
    at = _titled(sheet, title or "", every) if title or not columns.grade else columns.grade
    maxima = {row[at + 1] for _, row in student_rows(sheet, "moodle")}
    kept = range(max(at + 1, columns.graded or 0) + 1)
    # A participant's number belongs to one assignment, so it needs no place.
    grades = Column("moodle", sheet.header[at], "", " ".join(maxima))
    return Form(grades, sheet, at, kept, [[sheet.header[n] for n in kept]])


def _sakai(sheet: Sheet, title: str | None) -> Form:
    """Sakai skips three rows and counts the columns, whatever they are called."""
    kept, usual = range(len(sheet.titles)), 3 if lists_groups(sheet) else 4
    if sheet.column("id") not in (None, 1) or sheet.column("grade") not in (None, usual):
        raise UsageError(f"The columns of {sheet.name} have been moved. Fetch it from Sakai again.")
    at = _titled(sheet, title, kept[2:]) if title else usual
    above = (row for row in sheet.all_rows[: sheet.header.number - 1] if row[0])
    first = [SheetRow(0, [""]), *above][-1]
    top = [first.cells, [""], sheet.header.cells]
    grades = Column("sakai", sheet.header[at], first[0], "")
    return Form(grades, sheet, at, kept, top, sheet.delimiter.replace("\t", ","))


def _titled(sheet: Sheet, title: str, among: Sequence[int]) -> int:
    """Find a column by its whole title, or by the name or the number in a Canvas title."""

    def names(at: int) -> set[str]:
        numbered = CANVAS_ASSIGNMENT.fullmatch(sheet.header[at])
        return {sheet.titles[at], *map(squashed, numbered.groups() if numbered else ())} - {""}

    found = [at for at in among if squashed(title) in names(at)]
    if len(found) != 1:
        titles = listed([sheet.header[at] for at in found or among], 40) or "it has none"
        raise UsageError(f"Name the column of {sheet.name} to fill with --column: {titles}.")
    return found[0]


def _as_text(cell: str) -> str:
    """A lone dash is Moodle's way to say never."""
    return cell if cell == "-" else as_text(cell)
