"""Which of the machine's CPUs are hyperthreads of one core."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

TOPOLOGY = "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list"


@cache
def siblings(cpu: int) -> tuple[int, ...]:
    """Return this CPU and those that share its core."""
    try:
        spans = [span.split("-") for span in Path(TOPOLOGY.format(cpu)).read_text().split(",")]
        return tuple(each for span in spans for each in range(int(span[0]), int(span[-1]) + 1))
    except (OSError, ValueError):
        return (cpu,)


def furthest_apart(cpus: Sequence[int], count: int) -> tuple[int, ...]:
    """Choose `count` CPUs in order of use, so that none shares a core while another is free."""

    def place_in_core(cpu: int) -> int:
        return sum(other < cpu and other in cpus for other in siblings(cpu))

    return tuple(sorted(cpus, key=place_in_core)[:count])
