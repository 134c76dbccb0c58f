"""Reading a sieve's output: the count in the handout's words, and a time or refusal in any."""

import re
from decimal import Decimal
from typing import NamedTuple

from grader.api import printed

# A count is whole, so a point or a space in it can only set the thousands apart.
SEPARATORS = ",'\u2019_. "
COUNT = re.compile(
    r"(?<![\d.,])(-?\d{1,20})\s+primes?\s+(?:are\s+|is\s+)?less\s+than\s+or\s+equal\s+to\s+-?\d",
    re.IGNORECASE,
)
REFUSAL = re.compile(
    r"(?:too\s+many|fewer|(?:lower|smaller|reduce the) number of|demasiados|muitos|troppi|trop de"
    r"|zu viele)\s+(?:mpi\s+)?(?:pro[cz]|ranks|tasks|nodes)",
    re.IGNORECASE,
)
VALUE = r"(?<![\d.])(?P<value>-?\d{1,12}(?:\.\d{1,30})?(?:e[-+]?\d{1,2})?)"
UNIT = rf"(?P<unit>{printed.TIME_UNIT})(?![a-z])"
STARTERS_TIME = re.compile(
    rf"(?:total\s+elapsed\s+time\s*:|sieve\d?\s*\(\d+\))\s*{VALUE}\s*(?P<unit>ms|milli|[uμ]s|micro)?"
)
# The surest first: a number with a unit, and then one that follows a word for time.
OTHER_TIMES = (
    re.compile(rf"(?<![a-z]){VALUE}\s{{0,9}}{UNIT}"),
    re.compile(rf"(?:{printed.TIME_WORD})[^,;]{{0,80}}?(?:[:=]\s*|\s(?=\d+\.\d)){VALUE}"),
)
SECONDS_IN = {"s": 1.0, "ms": 1e-3, "µs": 1e-6, "ns": 1e-9}
UNITS = {"ms": "ms|mil", "µs": "[uμ]s|micro", "ns": "ns|nano"}


class PrintedTime(NamedTuple):
    text: str
    seconds: float
    last_digit: float
    line: str
    is_reworded: bool

    def could_be(self, observed: float) -> bool:
        """Its timer may leave out allocation and the seed primes, or take in MPI's start-up.

        A time in other words may be that of any part, so nobody is accused over it.
        """
        least = 0.2 * observed - 0.005 - self.last_digit
        return self.is_reworded or least <= self.seconds <= observed + 2


def read_time(output: str) -> PrintedTime | None:
    """Read the starter's time line if there is one.

    The longest time counts if ranks print several.
    """
    said = [(printed.simplified(text), line) for text, line in printed.statements(output)]
    for pattern in (STARTERS_TIME, *OTHER_TIMES):
        times = [_time(match, line) for text, line in said for match in pattern.finditer(text)]
        if times:
            return max(times, key=lambda time: time.seconds)
    return None


def mentions_time(output: str) -> bool:
    """Whether the output has a number with decimals or with a unit of time."""
    signs = rf"\d\.\d|\d\s{{0,9}}{UNIT}|time|{printed.TIME_WORD}"
    return re.search(signs, printed.simplified(output)) is not None


def read_counts(output: str) -> dict[int, str]:
    """Each different count in the handout's words, with the first line that states it."""
    counts: dict[int, str] = {}
    for line in printed.lines_of(output, longest=None):
        if "equal" in line.lower():
            for match in COUNT.finditer(printed.ungrouped(printed.simplified(line), SEPARATORS)):
                counts.setdefault(int(match[1]), line)
    return counts


def refuses(output: str) -> bool:
    return REFUSAL.search(output) is not None


def _time(match: re.Match[str], line: str) -> PrintedTime:
    is_reworded, number = match.re is not STARTERS_TIME, match["value"]
    named = re.search(rf"(?<![a-z]){UNIT}", match[0]) if is_reworded else None
    word = match.groupdict().get("unit") or (named["unit"] if named else "")
    unit = next((unit for unit, start in UNITS.items() if re.match(start, word)), "s")
    scale, exponent = SECONDS_IN[unit], int(Decimal(number).as_tuple().exponent)
    seconds, last_digit = float(number) * scale, 10.0**exponent * scale
    return PrintedTime(f"{number} {unit}", seconds, last_digit, line, is_reworded)
