"""Reading the maximum, minimum and median by their labels, in whatever wording and order."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal

from grader.api import printed
from reference.reduction.sentences import LABELS, labelled_values, tokens_of
from reference.reduction.spellings import respelt

QUANTITIES = tuple(LABELS)
MIGHT_HAVE_LABEL = re.compile(r"m[aei][xnd]|est", re.IGNORECASE)
OF_A_PART = re.compile(
    r"\b(?:(?:block|thread|warp|chunk|step|pass|iteration)\s?[#\[]?\d|partial|local)",
    re.IGNORECASE,
)
DECIMAL_COMMA = re.compile(r"(?<=\d),(?=[05]0*(?![\d,]))")


@dataclass(frozen=True)
class Reading:
    value: Decimal
    line: str


Readings = dict[str, list[Reading]]


def read_answers(output: str) -> Readings:
    """For each quantity, every different value that the output gives it."""
    readings = _read(_lines_and_cells(output))
    # Try loose spellings last, since "medium" or "low" beside a proper label means something else.
    if missing := [quantity for quantity, found in readings.items() if not found]:
        ends = _lines_and_cells(printed.abridged(output)[0])
        guessed = _read((respelt(said, missing), shown) for said, shown in ends)
        readings |= {quantity: guessed[quantity] for quantity in missing}
    return readings


def other_numbers(output: str, quantity: str, readings: Readings) -> list[Reading]:
    """Those that no label took, and that the program may mean for this quantity.

    If it has a value already, they are just the numbers beside or under its label.
    """
    lines = printed.lines_of(printed.abridged(output)[0])
    if readings[quantity]:
        lines = list(_near_label(lines, quantity))
    found = [Reading(value, line) for line in lines for value in _numbers_in(line)]
    taken = Counter(reading.value for each in readings.values() for reading in each)
    left = []
    for reading in found:
        if taken[reading.value]:
            taken[reading.value] -= 1
        else:
            left.append(reading)
    return printed.outermost(left)


def _lines_and_cells(output: str) -> Iterator[tuple[str, str]]:
    """Yield each line or cell, with the text to show for it."""
    for line, row in printed.with_rows(printed.lines_of(output)):
        if row is None:
            yield line, line
        elif MIGHT_HAVE_LABEL.search(line) and not any(map(str.isdigit, row.cells[0])):
            # The label is in the first cell, and a column's title may make a time of its value.
            for title, cell in zip(row.titles[1:], row.cells[1:], strict=True):
                yield f"{row.cells[0]} {title}: {cell}", line
        else:
            for title, cell in zip(row.titles, row.cells, strict=True):
                yield f"{title}: {cell}", f"{row.header}\n{line}"


def _read(lines: Iterable[tuple[str, str]]) -> Readings:
    whole: dict[str, dict[str, Reading]] = {quantity: {} for quantity in QUANTITIES}
    parts: dict[str, dict[str, Reading]] = {quantity: {} for quantity in QUANTITIES}
    for said, shown in lines:
        if MIGHT_HAVE_LABEL.search(said):
            found = parts if OF_A_PART.search(shown) else whole
            for quantity, value in labelled_values(said):
                found[quantity].setdefault(str(value.normalize() + 0), Reading(value, shown))
    return {name: printed.outermost([*(whole[name] or parts[name]).values()]) for name in whole}


def _near_label(lines: list[str], quantity: str) -> Iterator[str]:
    for line, below in zip(lines, [*lines[1:], ""], strict=True):
        if MIGHT_HAVE_LABEL.search(line) and ("label", quantity) in tokens_of(line):
            yield line if any(labelled_values(line)) else f"{line}\n{below}"


def _numbers_in(line: str) -> Iterator[Decimal]:
    """Yield a line's numbers, also as read in locales that write `12.345,5` or `12 345,5`."""
    numbers = [text for kind, text in tokens_of(line) if kind == "number"]
    foreign = DECIMAL_COMMA.sub(".", printed.ungrouped(line, ". "))
    if foreign != line:
        others = [text for kind, text in tokens_of(foreign) if kind == "number"]
        numbers += [text for text in others if text not in numbers]
    return map(Decimal, numbers)
