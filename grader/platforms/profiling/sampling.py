"""Running a compiled program with the sampler inside."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import (
    OURS,
    SHARED_LIBRARY,
    build_own,
    own_files,
    preloading,
)
from grader.platforms.building.sources import with_suffix
from grader.platforms.compiled import Compiled
from grader.platforms.profiling.recordings import SAMPLES, Recording, read_recordings
from grader.platforms.program import Trial
from grader.sandbox import Job

LIBRARY = f"{OURS}/sampler.so"
TICKS, BURSTS = 500, 32
# On a virtual machine a tick can cost 50 µs.
LEAST_PERIOD = 400e-6


class UnprofiledError(Exception):
    """A run for the diagnosis has failed, or there is no time left for it."""


@dataclass
class Sampler:
    library: bytes
    period: float
    gap: float = 0.0
    """The gap between bursts of single steps, if the sampler takes any."""
    executable: bytes = b""
    """The executable that the sampler was last attached to. A program may have several builds."""

    def attached(self, job: Job, env: Mapping[str, str]) -> tuple[Job, Mapping[str, str]]:
        self.executable = job.files[job.argv[0].removeprefix("./")]
        settings = {"PERIOD": 1e6 * self.period, "GAP": 1e6 * self.gap, "WHOLE": not job.pauses}
        named = {f"PARGRADE_{name}": str(int(value)) for name, value in settings.items()}
        job = replace(job, files={**job.files, LIBRARY: self.library})
        return job, preloading(LIBRARY, {**env, **named})


def sampler_for(bench: Bench, seconds: float, stepping: bool = False) -> Sampler:
    """Make a sampler for a run that takes about this many seconds."""
    files = own_files(__package__, "sampler.c", "meetings.c", "sampler.h")
    argv = ["gcc", *SHARED_LIBRARY, *with_suffix(files, ".c"), "-pthread", "-ldl"]
    period = max(LEAST_PERIOD, seconds / TICKS)
    return Sampler(build_own(bench, argv, files), period, max(period, seconds / BURSTS) * stepping)


def sampled(
    bench: Bench, program: Compiled[Any], trial: Trial, sampler: Sampler
) -> list[Recording]:
    """Sample a run that is like a timed one, leaving out the warm-up calls."""
    bench = replace(bench, attach=sampler.attached)
    with bench.sandbox.collecting(SAMPLES):
        failure = program.prepare(bench, trial)
    with bench.sandbox.collecting(SAMPLES) as written:
        if isinstance(ending := failure or program.time(bench, trial), Failure):
            raise UnprofiledError(ending.message)
    if not (recordings := read_recordings(written)):
        raise UnprofiledError("It left no samples.")
    return recordings
