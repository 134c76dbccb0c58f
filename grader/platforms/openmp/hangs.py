"""Saying why threads never finish: a barrier that not all reach, another deadlock, or a loop."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from grader.model.results import Place
from grader.platforms.openmp.stops import MAIN_THREAD, Sighting, Stop
from grader.platforms.places import place_of
from grader.sandbox import Files
from grader.util.text import listed

EVERY_THREAD = (
    "Every thread of a team must reach the same barriers, in the same order. Move the barrier out "
    "of any branch or loop that only some of them take."
)
LET_THROUGH = "Here OpenMP paired it with a later barrier, so the run went wrong without hanging."
WITH_BARRIER = re.compile(r"#\s*pragma\s+omp\s+(barrier|for|single|sections)\b(?!.*\bnowait)")
LOOP = re.compile(r"\b(while|for|goto)\b")
# What a thread waits for, by the code at which it stands.
AWAITED = {
    r"omp\s+parallel": "for the rest of its team",
    r"omp\s+critical": "to enter a critical section that is never left",
    r"omp\s+ordered": "for an earlier iteration",
    r"barrier_wait|arrive_and_wait": "at a barrier that too few threads reach",
    r"join\s*\(": "for another thread to end",
    r"wait\s*\(": "for a signal that never comes",
    r"lock": "for a lock that is never released",
}
MOST_PLACES = 6


class Cause(NamedTuple):
    message: str
    places: list[Place]


def uneven_barrier(files: Files, seen: Sighting) -> Cause | None:
    """Find where the threads first took different barriers, since all later ones then mismatch."""
    for stops in (seen.of("parted"), seen.of("stranded")):
        at = _by_place(_at_its_directive(files, stop) for stop in stops)
        ended = [stop.thread for stop in stops if not stop.place]
        if at and len(at) + bool(ended) > 1:
            break
    else:
        return None
    # The extra barrier is the one at which a thread is still waiting at the end.
    late = {stop.thread for stop in seen.of("stranded") if stop.place}
    first, *others = sorted(at, key=lambda place: (late.isdisjoint(at[place]), place.line))
    if others:
        instead = f"{_doing(at[others[0]], 'waits', 'wait')} at another one"
    else:
        instead = f"{_doing(ended, 'goes', 'go')} on to the end of the parallel region"
    message = (
        f"A deadlock: only {_doing(at[first], 'reaches', 'reach')} the barrier at line "
        f"{first.line}, while {instead}."
    )
    places = [_waiting(first, at[first], "at a barrier that the others never reach")]
    places += [_waiting(place, at[place], "at another barrier") for place in others]
    return Cause(message, places[:MOST_PLACES])


def hang(files: Files, seen: Sighting) -> Cause | None:
    barriers = _by_place(_at_its_directive(files, stop) for stop in seen.of("barrier"))
    waits = [
        _waiting(place, threads, _awaited(place))
        for place, threads in _by_place(seen.of("waiting")).items()
    ]
    # These only wait for the threads that are really stuck.
    waits.sort(key=lambda place: bool(re.search("its team|to end", place.remark or "")))
    waits += [_waiting(place, threads, "at a barrier") for place, threads in barriers.items()]
    if seen.of("deadlock"):
        message = "A deadlock: every thread waits, and none is left to let another go on."
        return Cause(message, waits[:MOST_PLACES])
    loops = _loops(seen.of("running"))
    if not loops:
        return None
    message = (
        f"It was still running at line {loops[0].line}, so a loop there never ends, or the work "
        "takes far too long."
    )
    return Cause(message, [*loops, *waits][:MOST_PLACES])


def _loops(samples: Sequence[Stop]) -> list[Place]:
    """Return each thread's loop line if it was seen there, or else its most frequent line."""
    seen = defaultdict[int, Counter[Place]](Counter)
    for sample in samples:
        if sample.place:
            seen[sample.thread][sample.place] += 1
    usual = [
        Stop("running", thread, max(at, key=lambda p: (bool(LOOP.search(p.code)), at[p])))
        for thread, at in seen.items()
    ]
    return [
        place.saying(f"{_doing(threads, 'is', 'are')} still running here")
        for place, threads in _by_place(usual).items()
    ]


def _at_its_directive(files: Files, stop: Stop) -> Stop:
    """gcc gives the barrier that ends a `for` or a `single` some line of that construct."""
    if stop.place:
        lines = files[stop.place.file].decode(errors="replace").split("\n")[: stop.place.line]
        for number in range(len(lines), 0, -1):
            if WITH_BARRIER.search(lines[number - 1]):
                return stop._replace(place=place_of(files, stop.place.file, number))
    return stop


def _by_place(stops: Iterable[Stop]) -> dict[Place, list[int]]:
    threads = defaultdict[Place, list[int]](list)
    for stop in sorted(stops, key=lambda stop: stop.thread):
        if stop.place:
            threads[stop.place].append(stop.thread)
    return dict(threads)


def _awaited(place: Place) -> str:
    return next((words for code, words in AWAITED.items() if re.search(code, place.code)), "")


def _waiting(place: Place, threads: Collection[int], why: str) -> Place:
    return place.saying(f"{_doing(threads, 'waits', 'wait')} here{f', {why}' if why else ''}")


def _doing(threads: Collection[int], one: str, several: str) -> str:
    numbers = [str(thread) for thread in sorted(threads)]
    if len(numbers) > 1:
        named = f"threads {listed(numbers)}" if min(threads) >= 0 else f"{len(numbers)} threads"
        return f"{named} {several}"
    if MAIN_THREAD in threads:
        return f"the main thread {one}"
    return f"thread {numbers[0]} {one}" if min(threads) >= 0 else f"a thread {one}"
