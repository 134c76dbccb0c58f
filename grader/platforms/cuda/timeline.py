"""Splitting a run into loading, set-up, copies and computation, from cuda_gate.c's trace.

Computation is what remains, so host work counts wherever it is done. A running kernel always
counts, whatever the host is waiting in.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

LINE = re.compile(rb"^([a-z]+) (\d{1,15}) (\d{1,15}) (\d{1,20}) (\S+)$", re.MULTILINE)
COMPUTING_CALL = re.compile(r"Launch|Synchronize|(Event|Stream)Query|WaitEvent")
# CUpti_ActivityOverheadKind: the queue of launches is full, which is the program's own doing.
COMMAND_BUFFER_FULL = 6 << 16

Span = tuple[float, float]


class Event(NamedTuple):
    kind: str
    start: float
    end: float
    amount: int
    name: str

    @property
    def span(self) -> Span:
        return self.start, self.end


@dataclass(frozen=True)
class Timeline:
    """The seconds of each phase. The first five do not overlap, and add up to the whole."""

    loading: float
    set_up: float
    upload: float
    download: float
    computation: float
    kernels: float
    """The part of the computation in which a kernel ran."""

    @property
    def whole(self) -> float:
        return self.loading + self.set_up + self.upload + self.download + self.computation


def read_timeline(trace: bytes, numbers: int) -> Timeline | None:
    events = [
        Event(kind.decode(), int(start) / 1e9, int(end) / 1e9, int(amount), name.decode("latin-1"))
        for kind, start, end, amount, name in LINE.findall(trace)
    ]
    whole = next((event.end for event in events if event.kind == "program"), None)
    if not whole:
        return None
    events.sort(key=lambda event: event.start)
    kernels = [event.span for event in events if event.kind == "kernel"]
    calls = [event for event in events if event.kind in ("runtime", "driver")]
    set_up = [call.span for call in calls if not COMPUTING_CALL.search(call.name)]
    set_up += [e.span for e in events if e.kind == "overhead" and e.amount != COMMAND_BUFFER_FULL]

    # Each phase gets only the time that no earlier phase has claimed.
    claims = {
        "kernels": kernels,
        "upload": _copying(events, "upload"),
        "download": _copying(events, "download"),
        "set_up": set_up + _runtime_start(calls),
        "loading": [(0.0, _loaded_at(events, numbers))],
    }
    claimed: list[Span] = []
    seconds: dict[str, float] = {}
    for part, spans in claims.items():
        claimed += spans
        seconds[part] = _covered(claimed, whole) - sum(seconds.values())
    computation = whole - sum(seconds.values()) + seconds["kernels"]
    return Timeline(computation=computation, **seconds)


def _loaded_at(events: list[Event], numbers: int) -> float:
    """When the last number was parsed. For a parser of the program's own: when the GPU got them."""
    uploads = (e.start for e in events if e.name == "upload" and e.amount >= numbers)
    # Without such a copy, the kernels read the host's memory. An early one may be a warm-up.
    kernels = [event for event in events if event.kind == "kernel"]
    ends = [0.0, *(kernel.end for kernel in kernels)]
    waits = [(kernel.start - end, kernel.start) for kernel, end in zip(kernels, ends, strict=False)]
    in_use = next(uploads, max(waits, default=(0.0, 0.0))[1])
    passes = [event.end for event in events if event.kind == "parsed"]
    return max((end for end in passes if end <= in_use), default=min(passes, default=in_use))


def _copying(events: list[Event], direction: str) -> list[Span]:
    """The copies, each with the call that it began in or after, since that stages the data."""
    spans: list[Span] = []
    call: Event | None = None
    for event in events:
        if "Memcpy" in event.name and (call is None or event.start >= call.end):
            call = event
        elif event.kind == "copy" and event.name == direction:
            spans += [event.span, *([call.span] if call else [])]
    return spans


def _runtime_start(calls: list[Event]) -> list[Span]:
    """The runtime library sets itself up before its first call can be seen, by driver calls."""
    first = next((call for call in calls if call.kind == "runtime"), None)
    return (
        [(calls[0].start, first.start)] if first and calls[0].name.startswith("cuGetProc") else []
    )


def _covered(spans: Iterable[Span], limit: float) -> float:
    total = reached = 0.0
    for start, end in sorted(spans):
        if (end := min(end, limit)) > (start := max(start, reached)):
            total, reached = total + end - start, end
    return total
