"""Running a case under stops.c, which notes where the threads stand when it crashes or hangs."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from grader.model.results import Failure, Place
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import SHARED_LIBRARY, build_own, own_files, preloading
from grader.platforms.compiled import Compiled
from grader.platforms.places import WITH_LINES, frames_at, innermost
from grader.platforms.program import CaseT, size_of
from grader.sandbox import Outcome
from grader.util.errors import MachineError

LIBRARY, NOTES = "stops.so", "stops.txt"
NOTE = re.compile(r"^(\w{1,16}) (-?\d{1,4})((?: [0-9a-f]{1,16}){0,64})$", re.M)
MOST_NOTE_BYTES = 1 << 20
MAIN_THREAD = -1
# Build with optimisation, or a loop on a plain flag would end. Barrier calls must not be copied.
FOR_LINES = " ".join(
    ("-O1", *WITH_LINES, "-no-pie", "-fno-lto", "-fno-thread-jumps", "-fno-tree-ch", "-w")
)
BARRIERS = re.compile(rb"GOMP_(barrier|loop_end|sections_end)\0")
# On an input this small, this many seconds of processor time show where a program spins.
TINY, TINY_SECONDS = 100, 0.2
SECONDS_FOR_NOTES = 3


class Stop(NamedTuple):
    what: str
    """At a crash `signalN`, and `thrown` for that thread's last exception. At a hang `running`,
    `waiting` or `barrier`, with one `deadlock` if none can go on. If part of a team has left its
    region, `stranded` for each thread, and `parted` for the first barriers that differed."""
    thread: int
    """The thread's number in its OpenMP team. It is negative outside a team."""
    place: Place | None


class Sighting(NamedTuple):
    stops: Sequence[Stop] = ()
    stderr: str = ""

    def of(self, *kinds: str) -> list[Stop]:
        return [stop for stop in self.stops if stop.what in kinds]


@dataclass
class StopWatcher:
    """Reruns failed cases, on a build with line numbers that is made when first needed."""

    _with_lines: list[bytes | Failure] = field(default_factory=list)

    def watch(self, bench: Bench, program: Compiled[CaseT], case: CaseT, hangs: bool) -> Sighting:
        """Rerun a case.

        The result is empty if it neither crashes nor hangs, or cannot be watched.
        """
        with suppress(MachineError):
            if not self._with_lines:
                self._with_lines.append(program.executable.variant(bench, FOR_LINES))
            if isinstance(built := self._with_lines[0], bytes):
                outcome = _run(bench, program, case, built, hangs)
                return Sighting(_located(bench, program, built, outcome), outcome.stderr)
        return Sighting()

    def watch_barriers(self, bench: Bench, program: Compiled[CaseT], case: CaseT) -> Sighting:
        """Most programs reach their barriers together, which takes no further build to see."""
        built = program.executable.content
        with suppress(MachineError):
            if BARRIERS.search(built) and b"stranded" in _notes(_run(bench, program, case, built)):
                return self.watch(bench, program, case, hangs=False)
        return Sighting()


def _run(
    bench: Bench, program: Compiled[CaseT], case: CaseT, built: bytes, hangs: bool = False
) -> Outcome:
    source = own_files(__package__, "stops.c")
    argv = ["gcc", *SHARED_LIBRARY, "-fexceptions", *source, "-pthread", "-ldl"]
    job = program.job(bench, case, built)
    seconds, env = job.limits.seconds, preloading(LIBRARY, {"OMP_WAIT_POLICY": "passive"})
    if hangs:
        used = TINY_SECONDS if size_of(case) <= TINY else seconds * bench.cores
        env["PARGRADE_WAIT"] = f"{seconds} {used}"
    limits = job.limits.stretched(1 + SECONDS_FOR_NOTES / seconds)
    files = {**job.files, LIBRARY: build_own(bench, argv, source)}
    return program.run(bench, case, replace(job, files=files, limits=limits, collect=[NOTES]), env)


def _notes(outcome: Outcome) -> bytes:
    return outcome.files.get(NOTES, b"")[:MOST_NOTE_BYTES]


def _located(bench: Bench, program: Compiled[CaseT], built: bytes, outcome: Outcome) -> list[Stop]:
    notes = [
        (what, int(thread), [int(address, 16) for address in stack.split()])
        for what, thread, stack in NOTE.findall(_notes(outcome).decode(errors="replace"))
    ]
    frames = frames_at(bench, built, (address for *_, stack in notes for address in stack))
    return [
        Stop(what, thread, innermost(program.files, (f for a in stack for f in frames.get(a, []))))
        for what, thread, stack in notes
    ]
