"""Adding up the time that one cause takes, and finding the lines that take most of it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import groupby

from grader.model.results import HotLine, Place
from grader.util.text import one_line

MOST_LINES, MOST_CALLERS, LEAST_PART = 4, 2, 0.1
# Lines this close together are reported as one range.
STRETCH = 3
LEAST_HEAT = 0.01


def hot_lines(shares: Iterable[tuple[Sequence[Place], float]]) -> list[HotLine]:
    tally = Tally()
    for places, share in shares:
        tally.add(places, share)
    return [
        HotLine(file=place.file, line=place.line, share=round(share, 3))
        for place, share in Counter(tally.lines).most_common()
        if share >= LEAST_HEAT
    ]


@dataclass
class Tally:
    share: float = 0.0
    """The share of the run's time."""
    lines: dict[Place, float] = field(default_factory=dict)
    callers: dict[Place, float] = field(default_factory=dict)
    calls: dict[str, float] = field(default_factory=dict)

    def add(self, places: Sequence[Place], share: float, call: str = "") -> None:
        self.share += share
        for table, keys in ((self.lines, places[:1]), (self.callers, places[1:2])):
            for key in keys:
                table[key] = table.get(key, 0) + share
        if call:
            self.calls[call] = self.calls.get(call, 0) + share

    @property
    def hottest(self) -> list[Place]:
        lines = Counter(self.lines).most_common(MOST_LINES)
        return [place for place, share in lines if share >= LEAST_PART * lines[0][1]]

    def places(self, with_region: bool = False) -> list[Place]:
        """Return the costliest lines with their callers, since a helper's lines may say little."""
        callers = Counter(self.callers).most_common(MOST_CALLERS)
        return [place.saying(f"{self.lines[place]:.0%} of the time") for place in self.hottest] + [
            place.saying("it is reached from here")
            for place, share in callers
            if share > self.share / 3 and place not in self.hottest
            if with_region or not place.code.startswith("#")
        ]

    @property
    def call(self) -> str:
        """The library's function that takes most of it, if one does."""
        calls = Counter(self.calls).most_common(1)
        return next((one_line(name)[:60] for name, share in calls if share > self.share / 2), "")

    @property
    def where(self) -> str:
        """Such as ` at lines 31 to 34`, or nothing if no line is known."""
        places = self.hottest
        if not (lines := sorted(each.line for each in places if each.file == places[0].file)):
            return ""
        starts = [a for a, b in zip(lines, [-9, *lines], strict=False) if a - b > STRETCH]
        runs = (list(each) for _, each in groupby(lines, lambda n: sum(n >= at for at in starts)))
        *most, last = (f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs)
        listing = f"{', '.join(most)} and {last}" if most else last
        return f" at line{'s' * (len(lines) > 1)} {listing}"
