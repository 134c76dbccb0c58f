"""The share of a benchmark's points that a ratio earns, and how far noise leaves that in doubt."""

from math import log, sqrt

from grader.model.course import AssignmentSettings, BenchmarkSettings
from grader.model.interval import ROUNDS_FOR_AN_INTERVAL
from grader.model.results import BenchmarkResult

# With too few rounds for an interval, the doubt is widened by this factor on each side.
MARGIN = 1.25


def moved(benchmark: BenchmarkSettings, reference_gain: float) -> BenchmarkSettings:
    """Scale the thresholds, so that a faster reference asks no more of a student than before."""
    names = ("full_marks", "no_marks")
    thresholds = {name: round(getattr(benchmark, name) * reference_gain, 6) for name in names}
    return benchmark.model_copy(update=thresholds)


def settings_for(result: BenchmarkResult, settings: AssignmentSettings) -> BenchmarkSettings:
    return moved(settings.benchmarks[result.id], result.reference_gain)


def share_earned(ratio: float, benchmark: BenchmarkSettings) -> float:
    """Between the thresholds, each halving of the time gains the same number of points."""
    share = log(benchmark.no_marks / ratio) / log(benchmark.no_marks / benchmark.full_marks)
    return min(1.0, max(0.0, share))


def doubt(result: BenchmarkResult, settings: AssignmentSettings) -> float:
    """Return the share of the section's points that such intervals span. They add in squares."""
    benchmark = settings_for(result, settings)
    margin = MARGIN if len(result.rounds) < ROUNDS_FOR_AN_INTERVAL else 1
    most, least = (share_earned(r, benchmark) for r in (result.low / margin, result.high * margin))
    return (most - least) * sqrt(settings.share_of_performance(result.id))
