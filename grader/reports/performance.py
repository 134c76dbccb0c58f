"""The part of the feedback that explains the marks for speed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import median

from rich.text import Text

from grader.model.results import BenchmarkResult, BenchmarkScore, Record, Scaling, Slowdown
from grader.reports.layout import INDENT, field, headline, place_lines, points_text
from grader.util.text import counted, number, printable

WORTH_SHOWING = 0.1
CAUSE_TITLES = {
    "serial_section": "a serial section",
    "imbalance": "unequal shares of the work",
    "synchronisation": "synchronisation",
    "false_sharing": "false sharing",
    "extra_work": "more work than the task needs",
    "memory_access": "the order of its memory accesses",
    "not_vectorised": "a loop that is not vectorised",
    "communication": "communication",
    "host_work": "work on the host",
    "transfers": "copies to and from the GPU",
    "launches": "too many launches",
}
PART_TITLES = {
    "upload": "host to device",
    "kernels": "  of it in kernels",
    "download": "device to host",
}


def performance_lines(record: Record) -> Iterator[Text]:
    for _, sharing_runs in groupby(record.benchmarks, _runs_of):
        for benchmark in (results := list(sharing_runs)):
            yield from _benchmark_lines(benchmark, record.benchmark_points.get(benchmark.id))
        points = record.benchmark_points.get(results[-1].id)
        yield from _run_lines(results[-1], is_advice=not (points and points.max))
    for untimed in record.untimed:
        points = record.benchmark_points.get(untimed.id)
        if untimed.forfeited and (points is None or points.max):
            yield headline(
                "skipped", f"timing {untimed.id}: {untimed.message}", points_text(points)
            )
        elif points and not points.max and record.benchmarks:
            yield headline("advice", f"{untimed.id} was not timed", "")
            yield from field("problem", untimed.message)
    if record.scaling:
        yield from _scaling_lines(record.scaling)
    yield from _diagnosis_lines(record)


def _diagnosis_lines(record: Record) -> Iterator[Text]:
    """Describe the costliest cause of slowness. The student's page has the others."""
    first = next((each for each in record.diagnosis if each.share >= WORTH_SHOWING), None)
    for profile in record.profiles:
        subject = "" if profile.program == "main" else f"{profile.program}: "
        if not (first and first.program == profile.program):
            yield from [
                headline("advice", f"{subject}its speed", ""),
                *field("seen", profile.summary),
            ]
            continue
        yield headline("advice", f"{subject}why it is slow: {CAUSE_TITLES[first.cause]}", "")
        yield from field("seen", first.evidence)
        yield from place_lines(first.places)
        yield from field("cost", f"{cost_text(first)}. {profile.summary}")
        yield from field("try", first.advice)


def cost_text(slowdown: Slowdown) -> str:
    seconds = milliseconds(float(f"{slowdown.seconds:.2g}"))
    return f"About {seconds}, or {share_text(slowdown.share)} of its time"


def share_text(share: float) -> str:
    return f"{share:.0%}" if share >= 0.01 else "under 1%"


def _runs_of(benchmark: BenchmarkResult) -> object:
    return (
        (benchmark.size, benchmark.cores) if "computation" in benchmark.observed else benchmark.id
    )


def _benchmark_lines(benchmark: BenchmarkResult, points: BenchmarkScore | None) -> Iterator[Text]:
    title = f"{benchmark.id}: {benchmark.ratio:.2f}x the reference's time"
    theirs = milliseconds(median(each.submission for each in benchmark.rounds))
    ours = milliseconds(median(each.reference for each in benchmark.rounds))
    if benchmark.baseline_ratio:
        title = f"{benchmark.id}: an estimated {benchmark.ratio:.1f}x the reference's time"
        ours = f"the baseline's {ours}"
    measured = f"{theirs} against {ours} on {counted(benchmark.cores, 'core')}"
    if points is None or not points.max:
        yield headline("advice", title, "")
        yield from field("measured", f"{measured}, at size {benchmark.size:,}")
        return
    yield headline("timed", title, points_text(points))
    yield from field(
        "measured",
        f"{measured}; {len(benchmark.rounds)} rounds put the ratio between {benchmark.low:.2f} "
        f"and {benchmark.high:.2f}",
    )
    if benchmark.baseline_ratio:
        yield from field(
            "estimate",
            f"On the course's machine the baseline takes {number(benchmark.baseline_ratio)}x the "
            "reference's time. On this one that may differ, and so may your ratio.",
        )
    if points.full_marks and points.no_marks:
        yield from field(
            "marks",
            f"full marks up to {number(points.full_marks)}x the reference's time, "
            f"none at {number(points.no_marks)}x or more",
        )


def _run_lines(benchmark: BenchmarkResult, is_advice: bool) -> Iterator[Text]:
    if len(benchmark.observed) > 1:
        rows = [
            [PART_TITLES.get(part, part), milliseconds(seconds), benchmark.printed.get(part, "")]
            for part, seconds in benchmark.observed.items()
        ]
        yield from _table(["one run", "observed", "printed"][: 2 + bool(benchmark.printed)], rows)
    # The handout's sizes are too small for the memory to matter.
    if is_advice and benchmark.bandwidth_share is not None:
        share = f"{benchmark.bandwidth_share:.2%} of the GPU's peak bandwidth"
        yield from field(
            "memory", f"reading the array once in the time of the computation uses {share}"
        )
    yield from field("note", benchmark.remark)


def _scaling_lines(scaling: Scaling) -> Iterator[Text]:
    for program, group in groupby(scaling.points, lambda point: point.program):
        points = list(group)
        subject = "scaling" if program == "main" else f"{program}: scaling"
        yield headline("advice", f"{subject} at size {scaling.size:,}", "")
        titles = [f"{scaling.workers}s", "time", "speed-up", "efficiency"]
        rows = [
            [str(p.cores), milliseconds(p.seconds), f"{p.speed_up:.2f}x", f"{p.efficiency:.0%}"]
            for p in points
        ]
        if any(point.gain for point in points):
            titles.append(f"over {scaling.points[0].program}")
        if scaling.peak_bandwidth:
            titles.append(f"of {scaling.peak_bandwidth / 1e9:.0f} GB/s peak")
        for row, point in zip(rows, points, strict=True):
            row += [f"{point.gain:.1f}x"] if point.gain else []
            row += [f"{point.bandwidth_share:.0%}"] if point.bandwidth_share else []
        yield from _table(titles, rows)
    if scaling.cut_short:
        yield headline("advice", "the scaling measurements were cut short", "")
    for problem in scaling.cut_short:
        yield from field("problem", problem)


def _table(titles: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[Text]:
    widths = [
        max(len(cell) for row in [titles, *rows] for cell in row[at : at + 1])
        for at in range(len(titles))
    ]
    for row in [titles, *rows]:
        cells = [cell.rjust(width) for cell, width in zip(row, widths, strict=False)]
        cells[0] = row[0].ljust(widths[0])
        line = printable(INDENT + "   ".join(cells)).rstrip()
        yield Text(line, style="dim" if row is titles else "")


def milliseconds(seconds: float) -> str:
    return f"{1000 * seconds:,.0f} ms" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"
