"""A median with a confidence interval that assumes nothing about the noise."""

import statistics
from collections.abc import Sequence
from math import comb
from typing import NamedTuple, Self

from grader.model.results import BenchmarkResult

ONE_MISS_IN = 20
ROUNDS_FOR_AN_INTERVAL = 6


class Interval(NamedTuple):
    ratio: float
    low: float
    high: float

    @classmethod
    def of(cls, result: BenchmarkResult) -> Self:
        return cls(result.ratio, result.low, result.high)

    @property
    def spread(self) -> float:
        """Half the interval's width, as a share of the ratio."""
        return (self.high - self.low) / (2 * self.ratio)


def median_interval(ratios: Sequence[float]) -> Interval:
    """Each ratio falls below the true median with probability 1/2, so 95% takes six ratios."""
    ordered, count = sorted(ratios), len(ratios)
    trimmed, ways = 0, 1 + count
    while 2 * ways * ONE_MISS_IN <= 2**count:
        trimmed += 1
        ways += comb(count, trimmed + 1)
    return Interval(statistics.median(ordered), ordered[trimmed], ordered[-1 - trimmed])
