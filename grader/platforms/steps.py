"""How a program's work was spread over its threads, from the notes of blocks.c or of watch.cpp."""

import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import build_own, own_files
from grader.platforms.places import WITH_LINES

NOTE = re.compile(r"^(\w{1,10})((?: [0-9a-f]{1,16}){1,64})$", re.MULTILINE)
NOTES = "steps.*"
COUNTING_BLOCKS = ("-O1", *WITH_LINES, "-no-pie", "-fsanitize-coverage=trace-pc")
# With fewer basic blocks than this, starting up may outweigh the work itself.
ENOUGH_BLOCKS = 100_000
# If less than this share of the threads was ever at work at once, some took the place of others.
REPLACED = 0.6

Addresses = tuple[int, ...]
"""A stack of return addresses, from the innermost call outwards."""


class Step(NamedTuple):
    thread: str
    work: int
    stack: Addresses


@dataclass(frozen=True)
class Steps:
    taken: list[Step] = field(default_factory=list)
    """The steps, in the order of time."""
    marks: dict[str, Addresses] = field(default_factory=dict)
    """Where it printed, or used `omp scan`."""

    @property
    def work(self) -> int:
        return sum(step.work for step in self.taken)

    @property
    def stacks(self) -> list[Addresses]:
        return [step.stack for step in self.taken]

    @property
    def workers(self) -> int:
        """A program may end its threads and start others, which then count only once."""
        last = {step.thread: at for at, step in enumerate(self.taken)}
        at_work, most = set[str](), 0
        for at, step in enumerate(self.taken):
            at_work.add(step.thread)
            most = max(most, len(at_work))
            if last[step.thread] == at:
                at_work.remove(step.thread)
        # On a busy machine one thread of a team may well finish before another begins.
        return most if most < REPLACED * len(last) else len(last)

    @property
    def busiest_share(self) -> float:
        shares = Counter[str]()
        for step in self.taken:
            shares[step.thread] += step.work
        return max(shares.values(), default=0) / (self.work or 1)

    @property
    def overlap(self) -> float:
        """The share of work that follows another thread's. Threads that take turns have little."""
        pairs = pairwise(self.taken)
        return sum(step.work for last, step in pairs if step.thread != last.thread) / (
            self.work or 1
        )


def read_steps(notes: bytes) -> Steps:
    steps = Steps()
    for who, numbers in NOTE.findall(notes.decode(errors="replace")):
        work, *stack = (int(number, 16) for number in numbers.split())
        if who.isdigit():
            steps.taken.append(Step(who, work, tuple(stack)))
        else:
            steps.marks.setdefault(who, tuple(stack))
    return steps


def block_counter(bench: Bench) -> bytes:
    files = own_files(__package__, "blocks.c")
    return build_own(bench, ["gcc", "-O2", "-c", *files], files)
