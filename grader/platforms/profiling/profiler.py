"""The runs of one program that a diagnosis takes, for as long as there is time."""

import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import median
from typing import Any, NamedTuple

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.compiled import Compiled
from grader.platforms.profiling.activity import Activity, activity_of
from grader.platforms.profiling.code import Code
from grader.platforms.profiling.loops import Loops
from grader.platforms.profiling.recordings import Recording
from grader.platforms.profiling.sampling import Sampler, UnprofiledError, sampled, sampler_for
from grader.platforms.program import Program, Trial

ENOUGH_TICKS, MOST_RUNS, SECONDS_OF_REPEATS = 250, 6, 0.6
# Single-stepping hardly disturbs a run longer than this, so one run is enough.
LONG_SECONDS = 0.4


class Timing(NamedTuple):
    """What the timed runs have shown."""

    trial: Trial
    """The last trial, whose input need not be made again."""
    seconds: float
    setting_up: float
    """The rest of a round, which goes into making its input and starting."""


@dataclass
class Profiler:
    bench: Bench
    program: Program[Any]
    trial: Trial
    seconds: float
    """The time of one run: an estimate at first, and then a measurement."""
    deadline: float
    timed: Timing
    is_first: bool
    """The first run is made however long its set-up takes, as the diagnosis needs at least one."""
    _around_a_run: float = 0.0
    _executable: bytes = b""
    _stepped: Sequence[Recording] = ()
    _inputs: set[Trial] = field(default_factory=set)

    @cached_property
    def activity(self) -> Activity:
        is_long, started = self.seconds > LONG_SECONDS, time.monotonic()
        sampler = sampler_for(self.bench, self.seconds, stepping=is_long)
        recordings = self._sampled(sampler)
        self._stepped = recordings if is_long else []
        for _ in range(MOST_RUNS - 1):
            ticks = sum(each.seconds for each in recordings) / sampler.period
            if ticks >= ENOUGH_TICKS or time.monotonic() - started > SECONDS_OF_REPEATS:
                break
            recordings = recordings + self._sampled(sampler)
        self.seconds = median(each.seconds for each in recordings)
        activity = activity_of(recordings, sampler.period, self.trial.cores, self._code)
        if not activity.shown:
            raise UnprofiledError("It ends too soon to be sampled.")
        return activity

    def sample_again(self) -> None:
        """A core that was slow for a moment looks like an imbalance, so the better run counts."""
        first, seconds = vars(self).pop("activity"), self.seconds
        with suppress(UnprofiledError):
            if self.activity.busy > first.busy:
                return
        self.activity, self.seconds = first, seconds

    @cached_property
    def loops(self) -> Loops:
        sampler = sampler_for(self.bench, self.seconds, stepping=True)
        return Loops(self._stepped or self._sampled(sampler), self._code, self.trial.cores)

    def speed_up(self, trial: Trial, seconds: float, busy: float) -> float:
        """Estimate the speed-up over one worker, who would have to do the work of all."""
        alone = self._timed(replace(trial, cores=1), seconds * busy * trial.cores)
        is_known = trial == self.timed.trial
        return alone / (self.timed.seconds if is_known else self._timed(trial, seconds))

    @cached_property
    def _code(self) -> Code:
        assert isinstance(self.program, Compiled)
        code = Code(self.bench, self.program.files, self._executable)
        code.disassemble()
        return code

    def _sampled(self, sampler: Sampler) -> list[Recording]:
        assert isinstance(self.program, Compiled)
        bench, started = self._bench_for(self.trial, self.seconds), time.monotonic()
        recordings = sampled(bench, self.program, self.trial, sampler)
        self._around_a_run = time.monotonic() - started - sum(r.seconds for r in recordings)
        self._executable = sampler.executable
        return recordings

    def _timed(self, trial: Trial, seconds: float) -> float:
        bench, trial = self._bench_for(trial, seconds), replace(trial, is_brief=True)
        timed = self.program.prepare(bench, trial) or self.program.time(bench, trial)
        if isinstance(timed, Failure):
            raise UnprofiledError(timed.message)
        return timed.seconds

    def _bench_for(self, trial: Trial, seconds: float) -> Bench:
        around = self._around_a_run
        if trial not in self._inputs and (self._inputs or not self.is_first):
            around = self.timed.setting_up * trial.size / self.timed.trial.size
        if (left := self.deadline - time.monotonic()) < seconds + around:
            raise UnprofiledError("There was no time left to profile it.")
        self._inputs.add(trial)
        return self.bench.giving_up_after(left)
