"""Dates and times in any language. What can be read in two ways yields both readings."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import product
from typing import Literal

CLOCK = re.compile(r"(?<![\d:])(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,6})\d*)?)?(?![\d:])")
# Finnish writes 20.00, and French 20 h 00.
LAST_CLOCK = re.compile(r"(?<![\d.])(\d\d?)(?:\.| ?h ?)(\d\d)()()(?=\D*$)")
MORNING = re.compile(r"(?<![a-z])a\.? ?m\b|午前|上午|오전|öö|π\.?μ\.?$")
AFTERNOON = re.compile(r"(?<![a-z])p\.? ?m\b|午後|下午|오후|ös\b|μ\.?μ\.?$")
NUMBERED_MONTH = re.compile(r"(\d\d?) ?[月월]|tháng (\d\d?)")
YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)")
WORD = re.compile(r"[^\s\d.,;:/()،-]+")
UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}
CONTEXTS: tuple[Literal["format", "stand-alone"], ...] = ("format", "stand-alone")


def plain(text: str) -> str:
    return unicodedata.normalize("NFKC", text[:200]).casefold().strip()


def readings(text: str) -> set[datetime]:
    """Return each local time that the text can mean. It must have a day, a year and a time."""
    text = plain(text)
    if not (clock := CLOCK.search(text) or LAST_CLOCK.search(text)):
        return set()
    hour, minute, second = (int(part or 0) for part in clock.groups()[:3])
    if hour <= 12 and (AFTERNOON.search(text) or MORNING.search(text)):
        hour = hour % 12 + 12 * bool(AFTERNOON.search(text))
    with suppress(ValueError):
        at = time(hour, minute, second, int((clock[4] or "").ljust(6, "0")))
        rest = f"{text[: clock.start()]} {text[clock.end() :]}"
        return {datetime.combine(day, at) for day in _days(rest)}
    return set()


def lengths(text: str, language_of: str) -> list[tuple[timedelta, timedelta]]:
    """The least and the most that words such as `1 day 3 hours` can mean, which are rounded down.

    `language_of` is a date in the same language.
    """
    counts = [(int(n), word) for n, word in re.findall(r"(\d{1,4})\s*([^\W\d]*)", plain(text))]
    choices = (
        _units(count, word, {"en"})
        or _units(count, word, {name for name, _ in _months(plain(language_of), True)})
        or list(UNITS.values())
        for count, word in counts[:2]
    )
    spans = (
        (sum(count * unit for (count, _), unit in zip(counts, units, strict=False)), units[-1])
        for units in product(*choices)
        if units and list(units) == sorted(set(units), reverse=True)
    )
    # A second unit is left out only where there are none of it.
    return [
        (timedelta(seconds=least), timedelta(seconds=least + _precision(unit, len(counts))))
        for least, unit in spans
    ]


def _precision(unit: int, parts: int) -> int:
    return unit if parts > 1 else max((each for each in UNITS.values() if each < unit), default=1)


def _units(count: int, word: str, languages: set[str]) -> list[int]:
    from babel.units import format_unit

    def names(unit: str) -> Iterator[str]:
        for language in languages:
            yield from WORD.findall(plain(format_unit(count, f"duration-{unit}", locale=language)))

    return [
        seconds
        for unit, seconds in UNITS.items()
        if word and any(name.startswith(word.removesuffix("s")) for name in names(unit))
    ]


def _days(text: str) -> set[date]:
    numbers = re.findall(r"\d+", text)
    years = [at for at, number in enumerate(numbers) if len(number) == 4]
    found = set()
    # A spreadsheet may shorten the year, which then stands first or last.
    for at in years or [0, len(numbers) - 1] * bool(numbers):
        year = int(numbers[at]) + (0 if years else 2000)
        others = [int(each[:9]) for each in numbers[:at] + numbers[at + 1 :]]
        if len(others) == 1 and (years or at):
            pairs = {(month, others[0]) for month in _months_meant(text, year, others[0])}
        elif len(others) == 2 and len(numbers[at]) in (2, 4):
            pairs = {(others[0], others[1]), *[(others[1], others[0])] * bool(at)}
            if numbered := NUMBERED_MONTH.search(text):
                pairs = {pair for pair in pairs if pair[0] == int(numbered[1] or numbered[2])}
        else:
            continue
        for month, day in pairs:
            with suppress(ValueError):
                found.add(date(year, month, day))
    return {each for each in found if 1970 <= each.year <= 9000}


def _months_meant(text: str, year: int, day: int) -> set[int]:
    """`listopad` is November in Polish and October in Croatian, so the weekday has a say."""
    from babel import Locale

    # To load all languages takes a second.
    named, words, confirmed = (
        _months(text, False) or _months(text, True),
        {*WORD.findall(text)},
        set(),
    )
    for language, month in named:
        with suppress(ValueError):
            weekday = date(year, month, day).weekday()
            if words.issuperset(
                WORD.findall(plain(Locale(language).days["format"]["wide"][weekday]))
            ):
                confirmed.add(month)
    return confirmed or {month for _, month in named}


def _months(text: str, everywhere: bool) -> set[tuple[str, int]]:
    """Return each month that a word of the text names, with the language in which it does."""
    return {each for word in WORD.findall(text) for each in _month_names(everywhere).get(word, ())}


@cache
def _month_names(everywhere: bool) -> dict[str, set[tuple[str, int]]]:
    from babel import Locale, localedata

    languages = [name for name in localedata.locale_identifiers() if len(name) == 2]
    names = defaultdict(set)
    for language in languages if everywhere else ["en"]:
        for context, width in product(CONTEXTS, ("wide", "abbreviated")):
            for month, name in Locale(language).months[context][width].items():
                for word in WORD.findall(plain(name))[-1:]:
                    names[word].add((language, month))
    return names
