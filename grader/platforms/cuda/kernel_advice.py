"""Coalescing, bank conflicts, divergence and occupancy, for each of the hand-in's own kernels."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from grader.model.results import Place
from grader.platforms.cuda.kernel_reports import KernelReport, Launch, is_library, short_name
from grader.platforms.places import innermost
from grader.platforms.rule import Ruling
from grader.sandbox import Files
from grader.util.text import counted, excerpt, listed, one_line
from reference import warps
from reference.warps.gpus import WARP

Counts = Counter[str]

MOST_KERNELS, MOST_LINES = 12, 3
# A flaw is named if it at least doubles a cost, and adds this much on 4,095 numbers.
TOLERATED_FACTOR, LEAST_EXCESS = 2, 200
# A tree's last steps leave lanes idle however it is written.
UNAVOIDABLE_REQUESTS_PER_WARP = 4
IDLE_WAITS_PER_WARP = 4
READ_LATENCY_CYCLES = 700  # as measured on an H100
LEAST_OCCUPANCY, LEAST_SHARE_OF_SMS, LARGE_INPUT = 0.5, 0.05, 100_000


class Concept(NamedTuple):
    reason: str
    describe: Callable[[Counts], str | None]
    """Describes a kernel's counts, or returns None if the concept does not apply to them."""
    excess: Callable[[Counts], float]
    is_flawed: Callable[[Counts], bool]
    flaw: str


def coalescing(files: Files, report: KernelReport) -> Ruling:
    def describe(c: Counts) -> str | None:
        if not (requests := c["requests"]):
            return None
        return (
            f"{c['sectors'] / requests:.1f} sectors of 32 bytes for each global request, where "
            f"{c['ideal_sectors'] / requests:.1f} would do"
        )

    concept = _ratio("uncoalesced", describe, "sectors", "Global accesses are scattered")
    return _judged(files, report, concept)


def bank_conflicts(files: Files, report: KernelReport) -> Ruling:
    def describe(c: Counts) -> str | None:
        if not (ideal := c["ideal_turns"]):
            return None
        conflicts = counted(max(0, c["turns"] - ideal), "conflict")
        return f"{conflicts}, or {c['turns'] / ideal:.1f} turns for each shared access"

    concept = _ratio("bank_conflicts", describe, "turns", "Shared accesses conflict")
    return _judged(files, report, concept)


def divergence(files: Files, report: KernelReport) -> Ruling:
    def describe(c: Counts) -> str | None:
        if not c["accesses"]:
            return None
        idle = WARP - c["access_lanes"] / c["accesses"]
        branches = f"{c['divergent']:,} divergent branch{'es' * (c['divergent'] != 1)}"
        return f"{idle:.1f} of {WARP} lanes idle in each memory access, {branches}"

    def excess(c: Counts) -> float:
        return c["accesses"] - c["access_lanes"] / WARP

    def is_flawed(c: Counts) -> bool:
        least = max(LEAST_EXCESS, UNAVOIDABLE_REQUESTS_PER_WARP * c["warps"])
        return excess(c) > max(least, c["accesses"] * (1 - 1 / TOLERATED_FACTOR))

    flaw = "Most lanes of a warp are idle"
    return _judged(files, report, Concept("divergent", describe, excess, is_flawed, flaw))


def idle_threads(files: Files, report: KernelReport) -> Ruling:
    def describe(c: Counts) -> str | None:
        if not c["waits"]:
            return None
        return f"{c['idle_waits'] / c['waits']:.0%} of the warps at a barrier had nothing to do"

    def is_flawed(c: Counts) -> bool:
        least = max(LEAST_EXCESS, IDLE_WAITS_PER_WARP * c["warps"], c["waits"] / TOLERATED_FACTOR)
        return c["idle_waits"] > least

    flaw = "Most warps only go from barrier to barrier"
    concept = Concept("idle_threads", describe, lambda c: c["idle_waits"], is_flawed, flaw)
    return _judged(files, report, concept)


def occupancy(gpu: warps.Gpu, report: KernelReport, size: int, counts: KernelReport) -> Ruling:
    rows, cramped = [], []
    for launch in list(report.launches.values())[:MOST_KERNELS]:
        name = one_line(short_name(launch.kernel))
        try:
            kernel = warps.Kernel(launch.registers, launch.shared)
            held = warps.occupancy(gpu, launch.threads, kernel)
        except warps.WarpsError:  # the launch failed too
            continue
        lines = counts.counts.get(launch.kernel, {}).values()
        rows += [f"{name}: {row}" for row in _residence(gpu, launch, held, sum(lines, Counter()))]
        if held.share < LEAST_OCCUPANCY and launch.blocks > held.blocks * gpu.sms:
            cramped += [] if is_library(launch.kernel) else [name]
    table = excerpt("\n".join(dict.fromkeys(rows)), 2 * MOST_KERNELS) or None
    widest = max((launch.blocks for launch in report.launches.values()), default=0)
    seen = (
        f"On {size:,} numbers, the widest launch has {counted(widest, 'block')} for {gpu.sms} SMs."
    )
    if cramped:
        return Ruling(f"An SM holds few warps of {listed(cramped)}.", "low_occupancy", output=table)
    if size > LARGE_INPUT and 0 < widest < LEAST_SHARE_OF_SMS * gpu.sms:
        return Ruling(seen, "low_occupancy", output=table)
    return Ruling(seen, output=table)


def _residence(gpu: warps.Gpu, launch: Launch, held: warps.Occupancy, c: Counts) -> Iterator[str]:
    yield (
        f"{launch.blocks:,} x {launch.threads} threads, {launch.registers} registers, "
        f"{launch.shared:,} bytes shared: {held.share:.0%} occupancy"
    )
    if c["loads"]:
        each = max(1, round(c["instructions"] / c["loads"]))
        blocks = min(held.blocks, -(-launch.blocks // gpu.sms))
        needed = warps.hide_latency(gpu, READ_LATENCY_CYCLES, each).warps_needed
        yield (
            f"at {counted(each, 'instruction')} a load, an SM needs {needed} warps, and has "
            f"{blocks * held.warps // held.blocks}"
        )


def _ratio(reason: str, describe: Callable[[Counts], str | None], cost: str, flaw: str) -> Concept:
    def excess(c: Counts) -> float:
        return c[cost] - c[f"ideal_{cost}"]

    def is_flawed(c: Counts) -> bool:
        return excess(c) > max(LEAST_EXCESS, (TOLERATED_FACTOR - 1) * c[f"ideal_{cost}"])

    return Concept(reason, describe, excess, is_flawed, flaw)


def _judged(files: Files, report: KernelReport, concept: Concept) -> Ruling:
    rows, flawed, worst = [], [], dict[Place, Counts]()
    for kernel, lines in report.counts.items():
        total, name = sum(lines.values(), Counter()), one_line(short_name(kernel))
        if is_library(kernel) or not (figures := concept.describe(total)):
            continue
        rows.append(f"{name}: {figures}")
        if concept.is_flawed(total):
            flawed.append(name)
            for stack, counts in lines.items():
                if place := innermost(files, stack):
                    worst.setdefault(place, Counter()).update(counts)
    table = excerpt("\n".join(dict.fromkeys(rows)), MOST_KERNELS) or None
    if not flawed:
        evidence = (
            "No kernel loses much to this." if rows else "This applies to none of its kernels."
        )
        return Ruling(evidence, output=table)
    ranked = sorted(worst.items(), key=lambda item: -concept.excess(item[1]))[:MOST_LINES]
    places = [
        place.saying(concept.describe(counts) or "")
        for place, counts in ranked
        if concept.excess(counts) > concept.excess(ranked[0][1]) / 4
    ]
    evidence = f"{concept.flaw} in {listed(list(dict.fromkeys(flawed)))}."
    return Ruling(evidence, concept.reason, places, table)
