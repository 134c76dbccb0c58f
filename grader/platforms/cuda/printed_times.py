"""Reading the four times that a program prints, and telling which of them cannot be true."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from grader.platforms.printed import (
    LONE_NUMBER,
    TIME_UNIT,
    TIME_WORD,
    Row,
    lines_of,
    simplified,
    with_rows,
)

HOST, DEVICE = r"(?:host|cpu)", r"(?:device|dev|gpu)"
TO = r"[\W_]{0,3}(?:to|2|->|→|=>|a|al|para|vers|zu[mr]?|nach)[\W_]{0,3}"
# The first matching pattern wins, so that "total kernel time" is not the overall time.
LABELS = {
    "upload": rf"{HOST}{TO}(?:the )?{DEVICE}|\bh ?(?:2|to|->) ?d|upload"
    rf"|(?:copy|transfer)\w*[ -]in\b|\b(?:to|into|onto) (?:the )?{DEVICE}|from (?:the )?{HOST}",
    "download": rf"{DEVICE}{TO}(?:the )?{HOST}|\bd ?(?:2|to|->) ?h|download"
    rf"|(?:copy|transfer)\w*[ -]out\b|\bback\b|\bto (?:the )?{HOST}|from (?:the )?{DEVICE}",
    "computation": r"comput|kernel|calc[uo]l|processing|berechn",
    "overall": r"^(?!.*total (?:data |memory )?(?:cop|transfer|memcpy|load|read)).*"
    r"(?:overall|total|end.to.end|\bwall|whole|entire|gesamt)",
}
# A time under any other label may be a share of the computation, or the overall time.
OTHER = "other"
VALUE = r"-?(?:\d{1,20}(?:\.\d{0,30})?|\.\d{1,30})(?:e[-+]?\d{1,2})?"
# A number with a unit, or one that `:` or `=` introduces.
TIME = re.compile(
    rf"(?<![\w.])({VALUE})\s*(?P<unit>{TIME_UNIT})\b|[:=]\s*({VALUE})(?![\w.]|\s*(?:{TIME_UNIT})\b)"
)
# Or one that ends a line of words, as in a table whose columns are not kept apart.
LAST_NUMBER = re.compile(rf"(?:[\s|]|\.\.)({VALUE})[\s|]*$")
CELL = re.compile(rf"({VALUE})\s*({TIME_UNIT})?")
# A unit of time, but not the s of "GB/s", "GPU's" or "kernel(s)".
UNIT_WORD = re.compile(rf"(?<![a-z/'])(?!(?<=[a-z]\()s\))({TIME_UNIT})(?![a-z])")
RATE = re.compile(r"/\s?s|bandwidth|throughput|\brate|speed.?up|per sec|percent|%")
OTHER_QUANTITY = re.compile(
    r"numbers|elements|values|count|size|bytes|threads|blocks|launches|sum|m(?:ax|in|edian)"
)
SECONDS = {"mi": 1e-3, "ms": 1e-3, "us": 1e-6, "µs": 1e-6, "μs": 1e-6, "ns": 1e-9, "na": 1e-9}

# A program may time less than the grader does, with a coarser clock.
LEAST_SHARE = 0.5
SLACK_SECONDS = 50e-6


@dataclass(frozen=True)
class PrintedTime:
    value: Decimal
    unit: str

    def __str__(self) -> str:
        return f"{self.value} {self.unit}".strip()

    def bounds(self) -> tuple[float, float]:
        """The least and the most seconds that it may stand for."""
        last_digit = 10.0 ** int(self.value.as_tuple().exponent)
        if self.unit in ("", "cycles"):
            return float(self.value) * 1e-10, float(self.value) + last_digit
        scale = 1e-6 if self.unit.startswith("micro") else SECONDS.get(self.unit[:2], 1.0)
        return (float(self.value) - last_digit) * scale, (float(self.value) + last_digit) * scale


PrintedTimes = dict[str, list[PrintedTime]]


def read_times(output: str) -> PrintedTimes:
    times: PrintedTimes = {}
    for label, value, unit in _labelled_numbers(output):
        part = next((name for name, words in LABELS.items() if re.search(words, label)), OTHER)
        if not unit and RATE.search(label):
            continue
        unit = unit or ["", *UNIT_WORD.findall(label)][-1]
        is_time = unit or "time" in label or re.search(TIME_WORD, label)
        if is_time or not (part == OTHER or OTHER_QUANTITY.search(label)):
            times.setdefault(part, []).append(PrintedTime(Decimal(value), unit))
    return times


def impossible(times: PrintedTimes, least: Mapping[str, float], lifetime: float) -> str | None:
    """`least` holds the seconds that a part took at the very least."""
    elsewhere = sum(max(0, each.bounds()[1]) for each in times.get(OTHER, []))
    for part, printed in times.items():
        if part == OTHER:
            continue
        said = f"It prints {' + '.join(map(str, printed[:4]))} as its {part} time"
        bounds = [each.bounds() for each in printed]
        if any(each.value < 0 for each in printed):
            return f"{said}, which is negative."
        if any(low > lifetime for low, _ in bounds):
            return f"{said}, but the whole process lived for {1000 * lifetime:.0f} ms."
        if (
            elsewhere + sum(high for _, high in bounds)
            < LEAST_SHARE * least.get(part, 0) - SLACK_SECONDS
        ):
            return (
                f"{said}, but that took at least {1000 * least[part]:.3g} ms. Check the unit, and "
                "that the timer waits for every stream."
            )
    return None


def _labelled_numbers(output: str) -> Iterator[tuple[str, str, str]]:
    """Yield the label, the value and the unit of each number."""
    heading_unit = ""
    for line, row in with_rows([simplified(line) for line in lines_of(output)]):
        if row:
            yield from _in_row(row)
        elif found := list(_beside(line)):
            for label, value, unit in found:
                inherits = not (UNIT_WORD.search(label) or OTHER_QUANTITY.search(label))
                yield label, value, unit or heading_unit * inherits
        elif not LONE_NUMBER.search(line):
            heading_unit = "".join(UNIT_WORD.findall(line)[-1:])


def _beside(line: str) -> Iterator[tuple[str, str, str]]:
    matches = list(TIME.finditer(line)) or list(LAST_NUMBER.finditer(line))
    gaps = [line[a.end() : b.start()] for a, b in pairwise(matches)]
    if matches:
        before, after = line[: matches[0].start()], line[matches[-1].end() :]
        labels = [before, *gaps] if any(map(str.isalpha, before)) else [*gaps, after]
        for label, match in zip(labels, matches, strict=True):
            yield label, match[1] or match[3], match.groupdict().get("unit") or ""


def _in_row(row: Row) -> Iterator[tuple[str, str, str]]:
    """The label may be the column's title, the row's first cell, or both."""
    name = "" if CELL.fullmatch(row.cells[0]) else row.cells[0]
    for title, cell in zip(row.titles, row.cells, strict=True):
        if match := CELL.fullmatch(cell):
            yield f"{name} {title}", match[1], match[2] or ""
