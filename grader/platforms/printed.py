"""Helpers for reading free-form output: its lines, tables, numbers and words for time.

Example:
    assert printed.lines_of("-----\\n  Total: 7  ") == ["Total: 7"]
    assert printed.ungrouped("78,498 primes") == "78498 primes"
    assert printed.simplified("Time: 3 (ms)") == "time: 3 ms"
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeVar

from grader.util.text import printable

T = TypeVar("T")

CELL_BORDERS = (r"[|│║]", r"\t+", r"[,;]", r"\s{2,}", r"\s+(?![(\[])")
TIME_UNIT = (
    r"[mnuµμ]?s|[mnuµμ]?secs?|(?:mill?i-?|micro-?|nano-?)?(?:seconds?|segundos?|second[ei]s?|sekunden?)"
    r"|cycles"
)
# These words are spelt as `simplified` leaves them.
TIME_WORD = (
    r"(?<![a-z])(?:(?:run|wall|w)?time[sr]?|timings?|elapsed|took|latency|duration|ti?empos?"
    r"|temps|(?:lauf|gesamt|rechen)?zeit|dauer|tijd|czas|timp|waktu|vri?j?eme)(?![a-z])"
    r"|время|时间|時間|耗时|用时|시간"
)
UNIT_IN_BRACKETS = re.compile(rf"(?<=\d)\s?[(\[]({TIME_UNIT})[)\]]")
NUMERIC_CELL = re.compile(rf"[-+]?\.?\d[\d.,'_]*(?:e[-+]?\d+)?\s*(?:{TIME_UNIT}|%)?|-?nan|-?inf")
LONE_NUMBER = re.compile(r"(?<![\w.(\[])\d+(?![\w)\]])")
MAX_LINE = 2000
# Slow patterns search only this many characters at each end of an output.
CLOSELY_READ = 10_000
# Only this many numbers count at each end of an output, or a long list would match by chance.
MOST_GUESSES = 8


class Row(NamedTuple):
    """Values that take their meaning from a line above."""

    header: str
    titles: list[str]
    cells: list[str]


def lines_of(output: str, longest: int | None = MAX_LINE) -> list[str]:
    lines = (line.strip()[:longest] for line in printable(output).split("\n"))
    return [line for line in lines if any(map(str.isalnum, line))]


def abridged(output: str) -> tuple[str, str]:
    """Split a long output into its two ends, joined, and its middle. No word is cut."""
    if len(output) <= 2 * CLOSELY_READ:
        return output, ""
    start, end = (
        max(output.rfind(space, at - 100, at) for space in " \t\n") + 1 or at
        for at in (CLOSELY_READ, len(output) - CLOSELY_READ)
    )
    return output[:start] + output[end:], output[start:end]


def cells_of(line: str, border: str) -> list[str]:
    return [cell.strip() for cell in re.split(border, line) if cell.strip()]


def with_rows(lines: Sequence[str]) -> Iterator[tuple[str, Row | None]]:
    """Each line, and its cells if it is a row of a table or a number under its label."""
    header = ""
    for line in lines:
        row = _row(header, line) if header else None
        yield line, row
        if not row or len(row.cells) == 1:
            header = line if not row and any(map(str.isalpha, line)) else ""


def statements(output: str) -> Iterator[tuple[str, str]]:
    """What each line says, with a row as `title: cell, title: cell`, and the lines to show."""
    for line, row in with_rows(lines_of(abridged(output)[0], longest=None)):
        if row:
            pairs = zip(row.titles, row.cells, strict=True)
            said = ", ".join(f"{title.rstrip(':=.')}: {cell}" for title, cell in pairs)
            yield said, f"{row.header}\n{line}"
        else:
            yield line, line


def simplified(line: str) -> str:
    """Return the line in lower case, without accents, and with `3 ms` for `3 (ms)`."""
    if not line.isascii():
        bare = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", line))
        line = unicodedata.normalize("NFC", bare)
    return UNIT_IN_BRACKETS.sub(r" \1", line.lower())


def ungrouped(line: str, separators: str = ",'\u2019_") -> str:
    """Rewrite `78,498` as `78498`. A longer list of numbers is left as it is."""
    for separator in map(re.escape, separators):
        groups = rf"(?<![\da-zA-Z])(?<!\d[.,])(?<!\d{separator})[1-9]\d{{0,2}}"
        groups += rf"(?:{separator}\d{{3}}){{1,6}}(?!{separator}?\d)"
        line = re.sub(groups, lambda number: re.sub(r"\D", "", number[0]), line)
    return line


def outermost(found: Sequence[T]) -> list[T]:
    """The first and last few, so that printing many numbers is no way to hit the right one."""
    return [*found[:MOST_GUESSES], *found[MOST_GUESSES:][-MOST_GUESSES:]]


def _row(header: str, line: str) -> Row | None:
    if max(len(header), len(line)) > MAX_LINE:
        return None
    has_values = LONE_NUMBER.search(header) is not None
    for border in () if has_values else CELL_BORDERS:
        titles, cells = cells_of(header, border), cells_of(line, border)
        if len(titles) == len(cells) > 1:
            numbers = sum(bool(NUMERIC_CELL.fullmatch(cell.lower())) for cell in cells)
            if 2 * numbers >= len(cells) and not re.search(r"[:=]", line):
                return Row(header, titles, cells)
            break
    if NUMERIC_CELL.fullmatch(line.lower()) and (not has_values or header.endswith((":", "="))):
        return Row(header, [header], [line])
    return None
