"""Proposing thresholds and time limits from what the examples and the baseline measure here."""

import json
from collections.abc import Iterator, Sequence
from math import ceil, floor, inf, log10
from typing import NamedTuple

from grader.model.course import AssignmentSettings
from grader.model.results import BenchmarkResult, Record

# A student's textbook solution may be a little slower than any of ours.
ALLOWANCE = 1.2
BASELINE_SHARE = 0.25
# These bound no_marks / full_marks. A steeper curve magnifies noise; a flatter rewards slow work.
STEEPEST, FLATTEST = 3.0, 10.0
# A correct program three times slower than the baseline must pass, also on a busy machine.
RUN_HEADROOM, BUILD_HEADROOM = 3 * 2, 10
LEAST_RUN_SECONDS, LEAST_BUILD_SECONDS = 2, 60


class Thresholds(NamedTuple):
    full_marks: float
    no_marks: float
    parts_them: bool
    """Whether the baseline is slow enough to earn no more than BASELINE_SHARE of the marks."""


def thresholds(textbook: float, baseline: float) -> Thresholds:
    """Derive thresholds from the slowest textbook solution's time ratio and the baseline's."""
    full = _two_digits(ALLOWANCE * max(textbook, 1), up=True)
    width = (baseline / full) ** (1 / (1 - BASELINE_SHARE))
    none = _two_digits(full * min(FLATTEST, max(STEEPEST, width)), up=False)
    return Thresholds(full, none, parts_them=width >= STEEPEST)


def proposal(
    name: str,
    settings: AssignmentSettings,
    textbook: Sequence[Record],
    baseline: Record | None,
    is_new: bool = False,
) -> Iterator[str]:
    """Yield one assignment's lines for grader.toml. With `is_new`, benchmarks are given in full."""
    measured = [*textbook, *filter(None, [baseline])]
    costs = [record.cost for record in measured]
    run = RUN_HEADROOM * settings.limits.run.seconds * max(cost.run_limit_share for cost in costs)
    build = BUILD_HEADROOM * max(cost.longest_build_seconds for cost in costs)
    yield f"[assignments.{name}]"
    least = settings.limits.run.seconds if is_new else LEAST_RUN_SECONDS
    yield f"limits.run.seconds = {max(ceil(least), ceil(run))}"
    yield f"limits.build.seconds = {max(LEAST_BUILD_SECONDS, ceil(build))}"
    for benchmark, present in settings.enabled_benchmarks.items():
        if not present.weight:
            continue
        good = [(each, record) for record in textbook for each in _named(record, benchmark)]
        naive = _named(baseline, benchmark) if baseline else []
        if not good or (baseline and not naive and not is_new):
            yield f"# {benchmark} could not be timed, and keeps its thresholds."
            continue
        slowest = max(_stated(each) for each, _ in good)
        found = thresholds(slowest, _stated(naive[0]) if naive else inf)
        ratios = ", ".join(f"{record.student} {_stated(each):.2f}x" for each, record in good)
        yield f"# {ratios}; baseline {_stated(naive[0]):.2f}x." if naive else f"# {ratios}."
        if not found.parts_them:
            yield f"# The baseline is so fast that it earns over {BASELINE_SHARE:.0%} for speed."
        scores = [record.benchmark_points[benchmark] for record in measured]
        if why := next((each.why for each in scores if each.state == "provisional"), None):
            yield f"# Provisional, {why}."
        key = benchmark if benchmark.replace("-", "").isalnum() else json.dumps(benchmark)
        apart = ", ".join(f"{name} = {size}" for name, size in present.sizes.items())
        size = f"{{ {apart} }}" if apart else f"{present.size:_}"
        keys = [f"weight = 1, size = {size}, cores = {present.cores}"] * is_new
        keys += [f"full_marks = {found.full_marks:g}, no_marks = {found.no_marks:g}"]
        keys += [f"baseline_ratio = {_stated(each):.3g}" for each in naive]
        yield f"benchmarks.{key} = {{ {', '.join(keys)} }}"


def _stated(result: BenchmarkResult) -> float:
    """Convert the result's ratio to the scale that the course file uses."""
    return result.ratio / result.reference_gain


def _named(record: Record, benchmark: str) -> list[BenchmarkResult]:
    return [each for each in record.benchmarks if each.id == benchmark]


def _two_digits(value: float, up: bool) -> float:
    step = 10.0 ** (floor(log10(value)) - 1)
    steps = round(value / step, 6)
    return round(step * (ceil(steps) if up else floor(steps)), 6)
