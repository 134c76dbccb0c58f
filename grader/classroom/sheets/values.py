"""Numbers and times as people type them. Each reader raises ValueError, and says what to write."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

from grader.classroom.sheets.dates import CLOCK, readings

NUMBER = re.compile(r"\+?(\d{1,9}([.,]\d*)?|[.,]\d+)")
YES, NO = ("yes", "y", "x", "true", "1", "ex", "excused"), ("no", "n", "false", "0")
OFFSET = re.compile(r"(?:UTC|GMT|Z)? ?(?:([-+])(\d\d?)(?::?([0-5]\d))?)?", re.IGNORECASE)
HALF_OF_DAY = re.compile(r"\s*([ap]\.? ?m\b\.?)?", re.IGNORECASE)


def is_number(text: str) -> bool:
    return NUMBER.fullmatch(text.strip()) is not None


def read_number(text: str) -> float:
    """Marks are below a thousand, so a comma is always the decimal one."""
    if not is_number(text):
        raise ValueError(f"{text[:40]!r} is not a number of 0 or more, such as 7.5")
    return float(text.replace(",", "."))


def read_yes(text: str) -> bool:
    if text.casefold() not in YES + NO:
        raise ValueError(f"{text[:40]!r} is neither yes nor no")
    return text.casefold() in YES


def read_zone(text: str) -> tzinfo:
    """GMT+2 is two hours ahead of Greenwich. An abbreviation such as IST names several zones."""
    text = text.replace("\N{MINUS SIGN}", "-").strip("()[] ")
    with suppress(KeyError, ValueError, OSError):
        if text and (match := OFFSET.fullmatch(text)):
            ahead = timedelta(hours=int(match[2] or 0), minutes=int(match[3] or 0))
            return timezone(-ahead if match[1] == "-" else ahead) if ahead else UTC
        if "/" in text:
            return ZoneInfo(text)
    raise ValueError(f"{text[:40]!r} is not a clear time zone. Write UTC, UTC+2 or Europe/Berlin")


def read_time(text: str) -> datetime:
    """Read a date and time. The result has no zone if the text names none."""
    text = text[:100].strip()
    problem = f"{text!r} is not a clear date and time. Write it as 2031-10-04 23:59"
    if not (clock := CLOCK.search(text)) or not (half := HALF_OF_DAY.match(text, clock.end())):
        raise ValueError(problem)
    # After the clock comes the date, or a zone, or the date and then a zone.
    end = half.end()
    if not readings(text[:end]) and (
        year := re.search(r"(?<![-+\d])\d{4}\S*|\S*\d{4}", text[end:])
    ):
        end += year.end()
    if len(found := readings(text[:end])) != 1:
        raise ValueError(problem)
    try:
        zone = read_zone(text[end:]) if text[end:].strip() else None
    except ValueError:
        raise ValueError(f"{problem}, with a zone such as UTC+2 or Europe/Berlin") from None
    return datetime.fromisoformat(found.pop().replace(tzinfo=zone).isoformat())
