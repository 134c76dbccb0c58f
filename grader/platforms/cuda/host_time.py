"""The time that a CUDA program's own host code takes, from samples of an emulated run."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from grader.model.results import Place
from grader.platforms.profiling.code import Code
from grader.platforms.profiling.recordings import Library, Recording

READS_OR_PRINTS = re.compile(
    r"scanf|strto|ato[ilf]|^f?(get|read|open|close|put)|printf|^mmap|_ZNS[io]|stream|filebuf"
)
SORTING_CALL, SORTING_HEADER = "qsort", re.compile(r"/stl_(algo|heap)\.h")
# Fewer samples than this may come from just a few page faults.
LEAST_TICKS = 8
# Early host work below this share of the parsing time is taken for storing parsed values.
BESIDE_PARSING = 0.3


class HostSample(NamedTuple):
    places: Sequence[Place]
    seconds: float
    call: str


def host_samples(recording: Recording, code: Code, loaded_at: float) -> list[HostSample]:
    """Return samples outside reading and printing. Those before `loaded_at` may be parsing."""
    ticks = [pair for each in recording.ticks.values() for pair in pairwise(each)]
    period = min(1e-3, recording.seconds / max(1, len(ticks)))
    code.look_up(address for _, tick in ticks for address in tick.stack)
    late, early, sorting, parsing = (list[HostSample]() for _ in range(4))
    for before, tick in ticks:
        call = code.callee(tick.stack[0]) if tick.stack and tick.library != Library.OWN else ""
        if tick.library == Library.CUDA or not (places := code.places(tick.stack)):
            continue
        seconds = min(2 * period, tick.processor_time - before.processor_time)
        sample = HostSample(places, seconds, call)
        if READS_OR_PRINTS.search(call):
            parsing.append(sample)
        elif tick.time >= loaded_at:
            late.append(sample)
        else:
            (sorting if any(_sorts(code, tick.stack)) else early).append(sample)
    found = late + sorting + (early if len(early) > BESIDE_PARSING * len(parsing) > 0 else [])
    return found if len(found) >= LEAST_TICKS else []


def _sorts(code: Code, stack: Sequence[int]) -> Iterator[object]:
    for address in stack:
        yield code.callee(address) == SORTING_CALL
        yield from (SORTING_HEADER.search(path) for path, _ in code.frames.get(address, ()))
