"""Timing a program on more and more cores. This is advice, and earns no marks."""

import time
from collections.abc import Collection, Mapping, Sequence
from statistics import median
from typing import Any

from grader.model.course import ScalingSettings
from grader.model.results import Failure, Scaling, ScalingPoint
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import own_file
from grader.platforms.building.running import build_failure
from grader.platforms.program import Program, Trial
from grader.sandbox import Job
from grader.util.errors import MachineError
from grader.util.seeds import derive
from grader.util.text import counted

MOST_PASSES = 3


def peak_bandwidth(bench: Bench, array_bytes: int) -> float:
    """Measure the memory bandwidth in bytes a second, on an array as large as the program's."""
    script = f"g++ -fopenmp -O3 -march=native probe.cpp && ./a.out {array_bytes}"
    files = {"probe.cpp": own_file(__package__, "bandwidth.cpp")}
    env = {"OMP_NUM_THREADS": str(bench.cores)}
    outcome = bench.sandbox.run(Job(["sh", "-c", script], bench.limits.build, files, env))
    if not outcome.ok:
        failure = build_failure(outcome)
        raise MachineError(f"Cannot measure the memory's bandwidth. {failure.message}")
    return float(outcome.stdout)


def sweep(
    programs: Mapping[str, Program[Any]],
    bench: Bench,
    settings: ScalingSettings,
    workers: str,
    peak: float | None,
    seed: int,
    first_counts: Collection[int] | None = None,
) -> Scaling:
    """Time the programs on each number of cores.

    With `first_counts`, only those and one core are sure to run. Others run while there is time.
    """
    counts = [cores for cores in settings.cores if cores <= bench.cores]
    points: list[ScalingPoint] = []
    cut_short: list[str] = []
    first: dict[int, float] | None = None
    for name, program in programs.items():
        times, failure = _times(program, bench, settings, counts, seed, first_counts)
        if failure:
            cut_short.append(f"{name} on {counted(failure[0], workers)}: {failure[1].message}")
        moved = program.bytes_moved(settings.size)
        points += [
            ScalingPoint(
                program=name,
                cores=cores,
                seconds=seconds,
                speed_up=times[1] / seconds,
                efficiency=times[1] / seconds / cores,
                gain=first[cores] / seconds if first and cores in first else None,
                bandwidth_share=moved / seconds / peak if moved and peak else None,
            )
            for cores, seconds in times.items()
        ]
        first = times if first is None else first
    return Scaling(
        size=settings.size, workers=workers, points=points, peak_bandwidth=peak, cut_short=cut_short
    )


def _times(
    program: Program[Any],
    bench: Bench,
    settings: ScalingSettings,
    counts: Sequence[int],
    seed: int,
    first_counts: Collection[int] | None,
) -> tuple[dict[int, float], tuple[int, Failure] | None]:
    """Return the median seconds by number of cores, and the failure on the fewest cores, if any."""
    started, is_brief = time.monotonic(), first_counts is not None
    needed = {1, *(counts if first_counts is None else first_counts)}
    # Powers of two outline the curve best.
    order = sorted(counts, key=lambda n: (n not in needed, n.bit_count() > 1, n))
    samples: dict[int, list[float]] = {}
    failure, limit = None, max(counts) + 1
    for done in range(1, MOST_PASSES + 1):
        for cores in order:
            is_late = time.monotonic() - started > settings.seconds
            if cores >= limit or (is_late and cores not in needed):
                continue
            trial = Trial(settings.size, cores, derive(seed, "scaling", done), is_brief=is_brief)
            if isinstance(timed := program.time_checked(bench, trial), Failure):
                failure, limit = (cores, timed), cores
            else:
                samples.setdefault(cores, []).append(timed.seconds)
        if (time.monotonic() - started) * (done + 1) / done > settings.seconds:
            break
    return {n: median(samples[n]) for n in sorted(samples) if n < limit}, failure
