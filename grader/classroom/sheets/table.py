"""Finding the table in a CSV file or a workbook, and writing it as CSV."""

import codecs
import csv
import io
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from pathlib import Path

import charset_normalizer

from grader.classroom.sheets.workbook import worksheets
from grader.util.errors import UsageError
from grader.util.text import listed, squashed

MOST_MEGABYTES, MOST_ROWS_ABOVE_HEADER, MOST_CELL_CHARACTERS = 50, 20, 1 << 20
DELIMITERS = ",;\t"
WORKBOOKS = (b"PK\3\4", b"\xd0\xcf\x11\xe0")
# A few names are too little to tell Windows' other code pages from this one.
ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MOST_CHAOS = 0.2
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
# Both ways to make a spreadsheet keep a cell as text.
QUOTED = re.compile(r'="(.*)"|\'(?=[-=+@\d])(.*)', re.DOTALL)

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SheetRow:
    number: int
    cells: list[str]

    def __getitem__(self, column: int | None) -> str:
        """Return a cell's value, without padding or the characters that keep it as text."""
        cell = self.cells[column].strip() if column is not None and column < len(self.cells) else ""
        return quoted[1] or quoted[2] or "" if (quoted := QUOTED.fullmatch(cell)) else cell


Fitness = Callable[[SheetRow, SheetRow], int]


@dataclass(frozen=True)
class Sheet:
    name: str
    all_rows: list[SheetRow]
    header: SheetRow
    delimiter: str
    line_end: str
    has_bom: bool

    @cached_property
    def titles(self) -> list[str]:
        return [squashed(cell) for cell in self.header.cells]

    @cached_property
    def rows(self) -> list[SheetRow]:
        """Return the rows below the header, except empty ones and repeats of the header."""
        titles, below = self.titles, self.all_rows[self.header.number :]
        filled = (row for row in below if "".join(row.cells).strip())
        return [
            row
            for row in filled
            if squashed(row[0]) != titles[0] or list(map(squashed, row.cells)) != titles
        ]

    def column(self, *titles: str) -> int | None:
        """Return the column of the first of these titles that the sheet has, ignoring
        case and spacing.
        """
        own = self.titles
        for title in filter(own.__contains__, map(squashed, titles)):
            if own.count(title) > 1:
                shown = self.header[own.index(title)]
                raise UsageError(f"{self.name} has two columns called {shown}. Remove one.")
            return own.index(title)
        return None

    def where(self, row: SheetRow) -> str:
        return f"{self.name}, row {row.number}"

    def as_bytes(self) -> bytes:
        """Return the sheet in UTF-8, which every LMS expects."""
        text = io.StringIO()
        # The writer quotes just the line ends that it uses itself.
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator="\r\n")
        for row in self.all_rows:
            writer.writerow(row.cells)
            text.seek(text.tell() - 2)
            text.truncate()
            text.write(self.line_end)
        return text.getvalue().encode("utf-8-sig" if self.has_bom else "utf-8")


def as_text(cell: str) -> str:
    """Keeps a spreadsheet from running the cell as a formula."""
    return f"'{cell}" if cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def new_sheet(rows: Iterable[Sequence[str]]) -> str:
    """Return CSV text with a BOM, so that Excel reads accents correctly."""
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return f"\ufeff{text.getvalue()}"


def file_content(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read((MOST_MEGABYTES << 20) + 1)
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}.") from None
    if len(content) > MOST_MEGABYTES << 20:
        raise UsageError(f"{path} is larger than {MOST_MEGABYTES} MB.")
    return content


def read_sheet(name: str, content: bytes, fitness: Fitness, expected: str) -> Sheet:
    """`fitness` says how much a row looks like the header, given also the next filled row."""
    read = _from_workbook if content.startswith(WORKBOOKS) else _from_text
    if not (sheet := read(name, content, fitness)):
        raise UsageError(f"{name} has no header row with {expected}.")
    return sheet


def _from_text(name: str, content: bytes, fitness: Fitness) -> Sheet | None:
    # What is valid UTF-8 is UTF-8, however odd its text may look to the library.
    readings = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=math.inf)
    likely = (each for each in readings if each.encoding != "cp1252" or each.chaos < MOST_CHAOS)
    decoded = min(likely, key=lambda each: ENCODINGS.index(each.encoding), default=None)
    if decoded is None or "\0" in (text := str(decoded).removeprefix("\ufeff")):
        raise UsageError(f'The encoding of {name} is unclear. Save it as "CSV UTF-8" or .xlsx.')
    if decoded.encoding == ENCODINGS[-1]:
        log.warning(
            "%s was read as Windows-1252. If its accents look wrong, save it as .xlsx.", name
        )
    csv.field_size_limit(MOST_CELL_CHARACTERS)
    headers = {each: _header(_rows(name, text, each, False), fitness) for each in DELIMITERS}
    delimiter = max(headers, key=lambda each: headers[each][0])
    if not (number := headers[delimiter][1]):
        return None
    rows, line_end = list(_rows(name, text, delimiter, True)), "\r\n" if "\r\n" in text else "\n"
    has_bom = content.startswith((codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    sheet = Sheet(name, rows, rows[number - 1], delimiter, line_end, has_bom)
    _refuse_shifted_cells(sheet)
    return sheet


def _from_workbook(name: str, content: bytes, fitness: Fitness) -> Sheet | None:
    found = {}
    for title, cells in worksheets(name, content).items():
        width = max(map(len, cells), default=0)
        rows = [SheetRow(number, each) for number, each in enumerate(cells, 1)]
        if number := _header(rows, fitness)[1]:
            header = rows[number - 1]
            header.cells.extend([""] * (width - len(header.cells)))
            found[title] = Sheet(name, rows, header, ",", "\r\n", False)
    if len(found) > 1:
        raise UsageError(
            f"{name} has a table in each of {listed(list(found))}. "
            "Save the right one as a file of its own."
        )
    return next(iter(found.values()), None)


def _header(rows: Iterable[SheetRow], fitness: Fitness) -> tuple[int, int]:
    """The best fit near the top, and that row's number. Both are 0 if none fits."""
    filled = [row for row in islice(rows, MOST_ROWS_ABOVE_HEADER) if "".join(row.cells).strip()]
    pairs = zip(filled, [*filled[1:], SheetRow(0, [])], strict=False)
    fits = [(fitness(row, following), row.number) for row, following in pairs]
    return max([(0, 0), *fits], key=lambda each: each[0])


def _rows(name: str, text: str, delimiter: str, strict: bool) -> Iterator[SheetRow]:
    number = 0
    try:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=strict)
        for number, cells in enumerate(reader, 1):
            yield SheetRow(number, cells)
    except csv.Error as error:
        if strict:
            raise UsageError(f"{name}, row {number + 1}: {error}. Check its quotes.") from None


def _refuse_shifted_cells(sheet: Sheet) -> None:
    """Refuse a row with extra cells, as an unquoted `7,5` makes, even if the extra ones
    are empty.
    """
    width, rows = len(sheet.header.cells), sheet.rows
    padded = min((len(row.cells) for row in rows), default=0) > width and len(rows) > 1
    for row in rows:
        if "".join(row.cells[width:]).strip() or (len(row.cells) > width and not padded):
            raise UsageError(
                f"{sheet.where(row)} has more cells than the header. Put quotes around any cell "
                f"that holds {sheet.delimiter!r}."
            )
