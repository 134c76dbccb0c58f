"""Each worker's state and place, moment by moment."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property, partial
from typing import NamedTuple

from grader.model.results import Place
from grader.platforms.profiling.code import Code
from grader.platforms.profiling.recordings import Library, Recording, Tick

# In these functions a worker waits for something other than the others' work to end.
CONTENDED = re.compile(
    r"GOMP_(critical|atomic|ordered|doacross|loop_\w*(next|start)$|task$|single_start)"
    r"|omp_(un)?set_(nest_)?lock|pthread_(mutex|spin|rwlock)_|__atomic_|sem_"
)
POLLING = re.compile(r"omp_get_wtime|sched_yield|(clock_)?(nano|u)?sleep|pthread_(cond|barrier)_")
# With less of the processor than this, a thread is asleep or has no core.
AWAKE = 0.3
# A line is serial if no other worker is busy for this share of the time spent on it.
ALONE = 0.93
MOST_MOMENTS, COLUMNS, MOST_LANES = 2000, 160, 32


class State(Enum):
    WORKING = auto()
    CONTENDING = auto()
    """It waits for a lock, an atomic or the next chunk of a loop."""
    WAITING = auto()
    COMMUNICATING = auto()


LETTERS = {State.WORKING: "w", State.CONTENDING: ".", State.WAITING: ".", State.COMMUNICATING: "c"}


class Doing(NamedTuple):
    state: State
    places: tuple[Place, ...] = ()
    """The innermost first."""
    call: str = ""
    """The library's function that it is in."""
    address: int = 0
    """The address of the instruction, if that is in the program's own code."""


IDLE = Doing(State.WAITING)


class Moment(NamedTuple):
    workers: Sequence[Doing]
    meetings: float
    """How often the first worker meets the others at that moment, per second."""

    @property
    def working(self) -> list[Doing]:
        return [each for each in self.workers if each.state == State.WORKING]


@dataclass(frozen=True)
class Activity:
    moments: Sequence[Moment]
    """Evenly spaced moments from all recordings."""
    shown: Sequence[Moment]
    """The moments of one typical recording."""
    cores: int

    @cached_property
    def busy(self) -> float:
        """The share of the cores' time that is spent working."""
        working = sum(min(self.cores, len(each.working)) for each in self.moments)
        return working / (self.cores * len(self.moments))

    def is_serial(self, moment: Moment) -> bool:
        working = moment.working
        return self.cores > 1 and len(working) == 1 and working[0].places in self._serial_lines

    @cached_property
    def _serial_lines(self) -> set[tuple[Place, ...]]:
        seen, alone = Counter[tuple[Place, ...]](), Counter[tuple[Place, ...]]()
        for working in (moment.working for moment in self.moments):
            seen.update(each.places for each in working)
            alone.update(each.places for each in working if len(working) == 1)
        return {places for places, count in seen.items() if alone[places] >= ALONE * count}

    def lanes(self) -> list[str]:
        """Return each worker's states, for the timeline in the record."""
        columns = min(COLUMNS, count := len(self.shown))
        moments = [self.shown[int((at + 0.5) * count / columns)].workers for at in range(columns)]
        lanes = zip(*moments, strict=True)
        return ["".join(LETTERS[each.state] for each in lane) for lane in lanes][:MOST_LANES]

    def time(self) -> Iterator[tuple[Sequence[Place], float]]:
        """Yield each line with its share of all workers' time, whether they work or wait there."""
        for moment in self.moments:
            share = 1 / len(moment.workers) / len(self.moments)
            yield from ((each.places, share) for each in moment.workers)

    def work(self) -> Iterator[tuple[Doing, float]]:
        """Yield the work outside serial sections, with its share of the cores' time."""
        for moment in (each for each in self.moments if not self.is_serial(each)):
            share = 1 / max(self.cores, len(working := moment.working)) / len(self.moments)
            yield from ((each, share) for each in working)


def activity_of(recordings: Sequence[Recording], period: float, cores: int, code: Code) -> Activity:
    code.look_up(at for r in recordings for w in r.ticks.values() for t in w for at in t.stack)
    doing = cache(partial(_doing, code))
    period = max(period, sum(each.seconds for each in recordings) / MOST_MOMENTS)
    series = []
    for recording in sorted(recordings, key=lambda each: each.seconds):
        count = int(recording.seconds / period)
        times = [recording.start + (at + 0.5) * period for at in range(count)]
        lanes = [list(_at(ticks, times)) for _, ticks in sorted(recording.ticks.items())]
        moments = []
        for pairs in zip(*lanes, strict=True):
            workers = [doing(p[1].library, p[1].stack, _is_awake(*p)) if p else IDLE for p in pairs]
            workers += [IDLE] * (cores - len(workers))
            moments.append(Moment(workers, _meetings(*pairs[0]) if pairs[0] else 0))
        series.append(moments)
    everything = [each for moments in series for each in moments]
    return Activity(everything, series[len(series) // 2], cores)


def _at(ticks: Sequence[Tick], times: Sequence[float]) -> Iterator[tuple[Tick, Tick] | None]:
    """The ticks before and after each time. One that comes late was held up where it stands."""
    known = [tick.time for tick in ticks]
    for time in times:
        after = bisect_left(known, time)
        yield (ticks[max(0, after - 1)], ticks[after]) if after < len(ticks) else None


def _is_awake(before: Tick, after: Tick) -> bool:
    return after.processor_time - before.processor_time >= AWAKE * (after.time - before.time)


def _meetings(before: Tick, after: Tick) -> float:
    return (after.meetings - before.meetings) / max(1e-6, after.time - before.time)


def _doing(code: Code, library: int, stack: tuple[int, ...], is_awake: bool) -> Doing:
    places = code.places(stack)
    if library == Library.OWN and stack:
        # A worker without a core still counts as working, since the others wait for its work.
        is_atomic = code.waits_for_an_atomic(address := stack[0] - 1)
        return Doing(State.CONTENDING if is_atomic else State.WORKING, places, "", address)
    call = code.callee(stack[0]) if stack else ""
    if library == Library.MPI or call.startswith("MPI_"):
        return Doing(State.COMMUNICATING, places, call if call.startswith("MPI_") else "")
    if CONTENDED.match(call):
        return Doing(State.CONTENDING, places, call)
    asks_only = call.startswith("omp_get_")
    waits = library == Library.NOWHERE or (library == Library.OPENMP and not asks_only)
    if waits or POLLING.match(call) or not is_awake:
        return Doing(State.WAITING, places, call)
    return Doing(State.WORKING, places, "" if call.startswith("GOMP_") else call)
