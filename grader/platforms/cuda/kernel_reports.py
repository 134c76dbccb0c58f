"""What is learnt by watching CUDA kernels, in the same terms for a real GPU and the emulator."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple, cast, get_args

from grader.sandbox import Outcome
from grader.util.text import one_line

REPORT_FILE = "kernels.txt"
MOST_REPORT_LINES = 20_000
LIBRARY = re.compile(r"_ZNK?(3cub|6thrust|4cuda)")
# With -dc, a static kernel's name starts with this, followed by letters for its file.
STATIC_PREFIX = re.compile(r"__nv_static_(\d{1,3})_")
# A frame with this path has a return address in the host's code in place of a line.
HOST_CODE = "@"
MANGLED_PREFIX = re.compile(r"_ZZ?(N?)K?L?")

Stack = tuple[tuple[str, int], ...]
"""Files and lines, from the innermost inlined call outwards."""
RaceKind = Literal["grid-race", "race", "lane-race", "stream-race", "host-race"]
"""Between blocks, between a block's warps, within a warp, between streams, and with the host."""
HazardKind = Literal[
    RaceKind, "warp-race", "same-value", "memory", "unset", "barrier", "loose-barrier"
]
CALL_KINDS = ("launch", "wait", "upload", "download", "allocate")
Withheld = Literal["", "kernels", "data"]


class Launch(NamedTuple):
    kernel: str
    """The kernel's mangled name, as everywhere in this module."""
    blocks: int
    threads: int
    registers: int
    shared: int


class HostCall(NamedTuple):
    """All calls of one kind from one place."""

    kind: str
    stack: tuple[int, ...]
    times: int
    bytes: int
    first_at: float


class HazardSite(NamedTuple):
    stack: Stack
    remark: str = ""


class Hazard(NamedTuple):
    kind: HazardKind
    kernel: str
    message: str
    """For a race, the kind of memory."""
    sites: Sequence[HazardSite]


@dataclass
class KernelReport:
    launches: dict[str, Launch] = field(default_factory=dict)
    """The widest launch of each kernel."""
    refused: set[str] = field(default_factory=set)
    """The kernels of launches that CUDA has refused."""
    unwatched: bool = False
    """The GPU may have got data in some other way than by a plain upload."""
    hazards: list[Hazard] = field(default_factory=list)
    counts: dict[str, dict[Stack, Counter[str]]] = field(default_factory=dict)
    """The counts for each kernel and line. docs/rules.md says what is counted."""
    calls: list[HostCall] = field(default_factory=list)
    stop: str | None = None
    """Why the emulator gave up."""
    doubt: str | None = None
    """Why a GPU's results may differ from the emulator's."""
    error: str | None = None
    """The first thing that CUDA refused, in the emulator."""

    @property
    def has_race(self) -> bool:
        return any(hazard.kind in get_args(RaceKind) for hazard in self.hazards)

    def count(self, kernel: str, stack: Stack) -> Counter[str]:
        return self.counts.setdefault(kernel, {}).setdefault(stack, Counter())


class Seen(NamedTuple):
    outcome: Outcome
    report: KernelReport


def read_report(text: bytes) -> KernelReport:
    """Parse tab-separated lines. The program can write here too, so odd lines are dropped."""
    report = KernelReport()
    for line in text.decode(errors="replace").split("\n", MOST_REPORT_LINES)[:-1]:
        match line.split("\t"):
            case ["launch", kernel, *sizes] if len(sizes) == 4 and all(map(_is_count, sizes)):
                launch = Launch(kernel, *map(int, sizes))
                rivals = launch, report.launches.get(kernel, launch)
                report.launches[kernel] = max(rivals, key=lambda each: each.blocks * each.threads)
            case ["refused", kernel]:
                report.refused.add(kernel)
            case ["unwatched"]:
                report.unwatched = True
            case ["hazard", kind, kernel, message, *rest] if kind in get_args(HazardKind):
                sites = list(map(HazardSite, map(_stack, rest[::2]), rest[1::2]))
                report.hazards.append(Hazard(cast(HazardKind, kind), kernel, message, sites))
            case ["counts", kernel, stack, *pairs]:
                named = (pair.partition("=") for pair in pairs)
                counts = {name: int(value) for name, _, value in named if _is_count(value)}
                report.count(kernel, _stack(stack)).update(counts)
            case ["call", kind, stack, times, moved, at] if kind in CALL_KINDS:
                if all(map(_is_count, (times, moved, at))) and int(times):
                    returns = tuple(address for _, address in _stack(stack))
                    call = HostCall(kind, returns, int(times), int(moved), int(at) / 1e9)
                    report.calls.append(call)
            case ["stop", why]:
                report.stop = _readable(why)
            case ["doubt", why]:
                report.doubt = _readable(why)
            case ["error", what]:
                report.error = _readable(what)
    return report


def is_library(kernel: str) -> bool:
    return LIBRARY.match(kernel) is not None


def short_name(kernel: str) -> str:
    """Return a kernel's name without namespaces, template arguments and parameters."""
    if static := STATIC_PREFIX.match(kernel):
        kernel = kernel[static.end() + int(static[1]) + 1 :]
    if not (prefix := MANGLED_PREFIX.match(kernel)):
        return kernel[:80]
    name, rest = kernel, kernel[prefix.end() :]
    while part := re.match(r"L?(\d{1,3})", rest):
        end = part.end() + int(part[1])
        name, rest = rest[part.end() : end], rest[end:] if prefix[1] else ""
    return name[:80]


def _readable(text: str) -> str:
    named = re.sub(r"\b(_Z|__nv_static_)\w+", lambda mangled: short_name(mangled[0]), text)
    return one_line(named)[:300]


def _is_count(text: str) -> bool:
    return re.fullmatch("[0-9]{1,19}", text) is not None


def _stack(text: str) -> Stack:
    frames = (frame.rpartition(":") for frame in text.split("|"))
    return tuple((path, int(line)) for path, _, line in frames if _is_count(line))
