"""How many warps hide a latency.

A warp belongs to one scheduler for life, so each scheduler must hide the latency by itself, with
its own share of the cores. With one scheduler this is the lecture's sum.
"""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil

from reference.warps.errors import require
from reference.warps.gpus import WARP, Gpu


@dataclass(frozen=True)
class LatencyHiding:
    warps_needed: int
    """The warps that each SM needs."""
    warps_resident: int
    hidden: bool
    busy: float
    """The share of cycles in which a scheduler has work."""
    threads_in_flight: int
    """The most threads that the whole GPU holds."""
    steps: tuple[str, ...]


def hide_latency(
    gpu: Gpu, latency: int, instructions: int, resident_warps: int | None = None
) -> LatencyHiding:
    """Count the warps needed if each runs `instructions` independent multiply-adds per read."""
    resident = gpu.warps_per_sm if resident_warps is None else resident_warps
    busy = busy_share(gpu, latency, instructions, resident)
    issue = _issue_cycles(gpu, instructions)
    covered = instructions * issue
    each = ceil(latency / covered)
    needed = each * gpu.schedulers

    steps = _issue_steps(gpu, issue)
    steps.append(f"A warp covers {instructions} x {_plain(issue)} = {_plain(covered)} cycles.")
    division = f"ceil({latency} / {_plain(covered)}) = {each}"
    if gpu.schedulers == 1:
        steps.append(f"Warps needed to hide the read: {division}.")
    else:
        steps.append(f"Warps needed by each scheduler: {division}.")
        steps.append(f"Warps needed to hide the read: {gpu.schedulers} x {each} = {needed}.")
    holds = "An SM holds" if resident_warps is None else "With this kernel an SM holds"
    if resident >= needed:
        steps.append(f"{holds} {resident}, so the latency is hidden.")
    else:
        enough = ceil(latency / (max(1, resident // gpu.schedulers) * _issue_cycles(gpu, WARP)))
        steps.append(f"{holds} only {resident}, so it is busy in {busy:.1%} of its cycles.")
        enough = max(enough, instructions + 1)
        if resident >= gpu.schedulers:
            steps.append(f"It would take {enough} independent instructions for each read.")
    steps.append(
        f"The GPU holds {gpu.sms} SMs x {gpu.threads_per_sm:,} = "
        f"{gpu.threads_in_flight:,} threads in flight."
    )
    return LatencyHiding(
        needed, resident, resident >= needed, busy, gpu.threads_in_flight, tuple(steps)
    )


def busy_share(gpu: Gpu, latency: int, instructions: int, resident_warps: int) -> float:
    require("latency", latency)
    require("instructions", instructions)
    require("resident warps", resident_warps, 1, gpu.warps_per_sm)
    share_of_a_warp = instructions * _issue_cycles(gpu, instructions) / latency
    each, left_over = divmod(resident_warps, gpu.schedulers)
    loads = [each + (scheduler < left_over) for scheduler in range(gpu.schedulers)]
    return float(sum(min(Fraction(1), warps * share_of_a_warp) for warps in loads) / gpu.schedulers)


def _issue_cycles(gpu: Gpu, instructions: int) -> Fraction:
    """For how long one instruction occupies a scheduler: its cores or its issue rate decide."""
    by_cores = Fraction(WARP * gpu.schedulers, gpu.cores_per_sm)
    return max(by_cores, Fraction(1, min(gpu.issue_width, instructions)))


def _issue_steps(gpu: Gpu, issue: Fraction) -> list[str]:
    cores = Fraction(gpu.cores_per_sm, gpu.schedulers)
    steps = []
    if gpu.schedulers > 1:
        steps.append(
            f"An SM has {gpu.schedulers} schedulers, each with its own warps and "
            f"{gpu.cores_per_sm} / {gpu.schedulers} = {_plain(cores)} cores."
        )
    steps.append(
        f"Cycles for one instruction of a warp: {WARP} threads / {_plain(cores)} cores = "
        f"{_plain(WARP / cores)}."
    )
    if issue > WARP / cores:
        steps.append(
            f"But the scheduler issues only {_plain(1 / issue)} a cycle, so it is {_plain(issue)}."
        )
    return steps


def _plain(number: Fraction) -> str:
    return str(number) if number.denominator == 1 else f"({number})"
