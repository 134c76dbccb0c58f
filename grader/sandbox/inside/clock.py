"""The time that counts against a program: what it would have taken with its cores to itself."""

import contextlib
import os
import signal
import time
from typing import NamedTuple

from grader.sandbox.inside import family
from grader.sandbox.inside.family import TICK, Thread

# A longer gap than this between two looks means that the agent itself was paused.
LONGEST_GAP = 0.1
SEVERAL_THREADS = 1.5
# Threads may spin while one of them waits for a core. This factor allows for that.
MOST_SPINNING = 3
IDLE_TICKS = slice(4, 6)  # idle and iowait, in a row of /proc/stat


class Sample(NamedTuple):
    """The seconds are running totals for the sandbox's cores."""

    used: float
    not_idle: float
    threads: dict[int, Thread]


class Clock:
    def __init__(self, quiet_seconds: float) -> None:
        """For the first `quiet_seconds` it takes no samples, which would slow a timed run."""
        self.counted = self.paused = 0.0
        self.waited = 0.0
        """The wall time, without pauses."""
        self._quiet_seconds = quiet_seconds
        self._looked_at, self._gap = time.monotonic(), 0.0
        self._sample: Sample | None = None

    def look(self) -> float:
        """The seconds that count since the last look."""
        then, now = self._sample, sample() if self.waited >= self._quiet_seconds else None
        seconds = self._awake()
        if then and now:
            seconds = fair_seconds(seconds, then, now)
            # Whoever stopped the processes, the stop counts neither as a hang nor as free time.
            family.signal_each(list(_stopped(then) & _stopped(now)), signal.SIGCONT)
        self._sample = now
        self.counted += seconds
        return seconds

    def stop(self) -> None:
        self.counted += min(self._awake(), LONGEST_GAP)

    def _awake(self) -> float:
        """One long gap is a pause. Several in a row mean that the agent is short of a core."""
        now = time.monotonic()
        gap, self._looked_at = now - self._looked_at, now
        awake, self._gap = min(gap, max(LONGEST_GAP, self._gap)), gap
        self.waited += awake
        self.paused += gap - awake
        return awake


def sample() -> Sample:
    names, idle = {f"cpu{core}" for core in os.sched_getaffinity(0)}, 0
    used, threads = family.activity()
    with contextlib.suppress(OSError), open("/proc/stat") as file:
        rows = (line.split() for line in file if line.startswith("cpu"))
        idle = sum(int(ticks) for row in rows if row[0] in names for ticks in row[IDLE_TICKS])
    return Sample(used + time.process_time(), len(names) * time.monotonic() - idle * TICK, threads)


def fair_seconds(seconds: float, then: Sample, now: Sample) -> float:
    """Subtract the time for which other processes kept the program from its cores."""
    used = max(0, now.used - then.used)
    wishes = [_wanted(then.threads.get(n, Thread()), t, seconds) for n, t in now.threads.items()]
    # What its threads take from each other, or leave idle, is its own loss.
    wanted = min(sum(wishes), max(used, now.not_idle - then.not_idle))
    # But a thread may also be kept waiting beside idle cores: by a container's quota, or a disk.
    wanted = max([wanted, *wishes])
    share = min(1, used / wanted) if wanted else 1
    if wanted > SEVERAL_THREADS * seconds:
        share *= max(share, 1 / MOST_SPINNING)
    asleep = max(0, seconds - wanted)
    return min(asleep, LONGEST_GAP) + (seconds - asleep) * share


def _wanted(then: Thread, now: Thread, seconds: float) -> float:
    """Return how long a thread ran or was ready to. The kernel's sum omits a wait in progress."""
    # Without that sum, what it does at each look stands for the time since the last.
    if now.blocked or (now.ready and (now.sleeps == then.sleeps or not now.ready_seconds)):
        return seconds
    return min(seconds, max(0, now.ready_seconds - then.ready_seconds))


def _stopped(sample: Sample) -> set[int]:
    return {number for number, thread in sample.threads.items() if thread.stopped}
