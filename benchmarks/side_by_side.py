"""Measure rivals in the same run, and print their times and ratios.

A shared machine's speed drifts from second to second. So the rivals take turns, round after round,
and each is judged by its median.
"""

import os
import statistics
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from rich.console import Console
from rich.table import Table

ROOT = Path(__file__).resolve().parent.parent
PEERS = ROOT / "benchmarks" / "peers"

# A rival is one of the things compared. It runs once, checks its answer and returns its seconds.
Rival = Callable[[], float]
Samples = dict[str, list[float]]

console = Console(highlight=False, markup=False)


class BenchmarkError(Exception):
    """A program did not build, did not run or gave a wrong answer."""


@dataclass(frozen=True)
class Target:
    """A figure beside its bound. The figure is None where a peer is missing."""

    name: str
    measured: float | None
    at_least: float | None = None
    at_most: float | None = None
    unit: str = "x"

    @property
    def bound(self) -> str:
        if self.at_least is not None:
            return f">= {self.at_least:g}{self.unit}"
        return "" if self.at_most is None else f"<= {self.at_most:g}{self.unit}"

    @property
    def verdict(self) -> str:
        if self.measured is None:
            return "not measured"
        if self.at_least is not None:
            return "met" if self.measured >= self.at_least else "MISSED"
        if self.at_most is not None:
            return "met" if self.measured <= self.at_most else "MISSED"
        return ""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0))


def run(command: Sequence[str | Path], environment: Mapping[str, str] | None = None) -> str:
    """Run a command to its end and return what it printed."""
    try:
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    except FileNotFoundError:
        raise BenchmarkError(f"{command[0]} is not installed") from None
    if done.returncode != 0:
        raise BenchmarkError(f"{' '.join(map(str, command))} failed:\n{done.stderr.strip()}")
    return done.stdout


def take_turns(rivals: Mapping[str, Rival], rounds: int) -> Samples:
    """Time every rival once a round. Each round starts with the next, so none is always first."""
    names = list(rivals)
    samples: Samples = {name: [] for name in names}
    for round_number in range(rounds):
        first = round_number % len(names)
        for name in names[first:] + names[:first]:
            samples[name].append(rivals[name]())
    return samples


def ratio(samples: Samples, numerator: str, denominator: str) -> float | None:
    """One rival's median time over another's, or None if either did not run."""
    if numerator not in samples or denominator not in samples:
        return None
    return statistics.median(samples[numerator]) / statistics.median(samples[denominator])


def print_times(title: str, samples: Samples) -> None:
    best = min(map(statistics.median, samples.values()))
    rows = []
    for name, seconds in samples.items():
        median = statistics.median(seconds)
        spread = f"{1e3 * min(seconds):.1f} to {1e3 * max(seconds):.1f}"
        rows.append((name, f"{1e3 * median:.1f}", spread, f"{median / best:.2f}x"))
    _print_table(title, ("", "median ms", "range ms", "over best"), rows)


def print_targets(targets: Iterable[Target]) -> None:
    rows = [
        (t.name, "" if t.measured is None else f"{t.measured:.2f}{t.unit}", t.bound, t.verdict)
        for t in targets
    ]
    _print_table("Targets", ("", "measured", "target", ""), rows)


def _print_table(title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    table = Table(title=title, title_justify="left")
    for column, heading in enumerate(headings):
        table.add_column(heading, justify="right" if column else "left")
    for row in rows:
        table.add_row(*row)
    console.print(table)
