"""Timing a submission and the reference in rounds, until each ratio is known well enough."""

import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from statistics import median
from typing import Any, TypeVar

from grader.model.course import Timing
from grader.model.interval import ROUNDS_FOR_AN_INTERVAL, Interval, median_interval
from grader.model.results import BenchmarkResult, Failure, Round
from grader.platforms.bench import Bench
from grader.platforms.clocks import implausible
from grader.platforms.program import Program, Timed, Trial
from grader.sandbox import Ledger
from grader.util.errors import MachineError
from grader.util.seeds import derive

# The time that a clock inside the program does not see is the grader's own, and so the same for
# the reference. This much more means that the clock was tampered with.
UNSEEN_FACTOR, UNSEEN_SECONDS = 2.0, 0.001
# These are shares of the uncertainty that makes a score provisional. They are below 1 because
# regrades spread further than an interval says.
SETTLED, IN_DOUBT = 0.25, 0.5
# The reference's earlier times hold while its first round repeats within this factor. That is less
# than the margin by which a ratio must clear a threshold.
MOST_DRIFT = 1.15

T = TypeVar("T")


@dataclass(frozen=True)
class Contestant:
    program: Program[Any]
    bench: Bench

    def prepare(self, trial: Trial) -> Failure | None:
        """A failed start-up is retried: it is the grader's own, and MPI's fails now and then."""
        return self.program.prepare(self.bench, trial) and self.program.prepare(self.bench, trial)

    def time(self, trial: Trial) -> Timed | Failure:
        return self.program.time(self.bench, trial)


@dataclass
class Race:
    submission: Contestant
    reference: Contestant
    size: int
    parts: Mapping[str, str | None]
    """For each benchmark, the part of a run that it scores."""
    seed: int
    baseline_ratios: Mapping[str, float] = field(default_factory=dict)
    """The baseline's ratio for each benchmark, if the baseline stands in for the reference."""
    reference_gains: Mapping[str, float] = field(default_factory=dict)
    ledger: Ledger = field(default_factory=Ledger)
    """Both sandboxes share this ledger, which records how long they were paused."""
    sizes: tuple[tuple[str, int], ...] = ()
    remembered: dict[Trial, Timed] = field(default_factory=dict)
    """The reference's runs beside earlier hand-ins. The race reads them, and renews them."""
    trials: list[Trial] = field(default_factory=list)
    theirs: list[Timed] = field(default_factory=list)
    ours: list[Timed] = field(default_factory=list)
    setting_up: float = 0.0
    """The seconds that the last round took to make its input and to start both programs."""
    _borrowed: list[int] = field(default_factory=list)
    """The rounds in which a remembered run stands in for the reference's."""

    def run(self, timing: Timing, doubt: Callable[[BenchmarkResult], float]) -> Failure | None:
        """Run the rounds. `doubt` gives the share of the points that a result's interval spans."""
        started = self._now()
        while True:
            may_borrow = timing.min_rounds < ROUNDS_FOR_AN_INTERVAL and self._is_clear(doubt)
            if failure := self._round(may_borrow):
                return failure
            if not self._is_clear(doubt):
                self._replace_borrowed()
            results, spent = self.results(), self._now() - started
            tight = all(Interval.of(each).spread <= timing.precision for each in results)
            if len(self.trials) >= timing.max_rounds:
                return None
            if len(self.trials) < timing.min_rounds:
                continue
            most_doubt = max(map(doubt, results)) / timing.noisy
            if len(self.trials) < ROUNDS_FOR_AN_INTERVAL:
                is_done = most_doubt <= SETTLED and not self._is_suspect
            elif most_doubt > IN_DOUBT:
                is_done = spent > max(timing.seconds, timing.seconds_in_doubt)
            else:
                is_done = most_doubt <= SETTLED or tight or spent > timing.seconds
            if is_done:
                return None

    def results(self) -> list[BenchmarkResult]:
        return [self._result(name, part) for name, part in self.parts.items()]

    def audit(self) -> Failure | None:
        """Look for cheating in the timed runs. A failure forfeits them, and a flag asks a TA."""
        bench, rounds = self.submission.bench, list(zip(self.trials, self.theirs, strict=True))
        audit = partial(self.submission.program.audit, bench, rounds, self.results()[0].ratio)
        if failure := self._confirmed(audit):
            return failure
        if failure := self._missed_time():
            return failure
        suspicions = [each.suspicion for each in self.theirs if each.suspicion]
        return implausible(suspicions[-1]) if len(suspicions) > len(self.theirs) / 2 else None

    def _missed_time(self) -> Failure | None:
        theirs, ours = (median(each.unseen for each in runs) for runs in (self.theirs, self.ours))
        # The baseline may be in another language, with other costs around its clock.
        if theirs > UNSEEN_FACTOR * ours + UNSEEN_SECONDS and not self.baseline_ratios:
            return implausible(
                f"The grader's clock inside the program missed {1000 * theirs:.3g} ms of a run, "
                f"and only {1000 * ours:.3g} ms of the reference's."
            )
        return None

    @property
    def _is_suspect(self) -> bool:
        """Tell whether the timing looks suspect. If so, more rounds run before any accusation."""
        return bool(self._missed_time() or any(each.suspicion for each in self.theirs))

    def _now(self) -> float:
        return time.monotonic() - self.ledger.paused_seconds

    def _confirmed(self, measure: Callable[[], T]) -> T:
        """Measures once more after a pause, and after a timeout, which would forfeit the marks."""
        paused = self.ledger.paused_seconds
        found = measure()
        timed_out = isinstance(found, Failure) and found.reason == "timeout"
        return measure() if timed_out or self.ledger.paused_seconds > paused else found

    def _is_clear(self, doubt: Callable[[BenchmarkResult], float]) -> bool:
        """Tell whether a few rounds, all far beyond a threshold, have left no doubt of the mark."""
        is_early = 0 < len(self.trials) < ROUNDS_FOR_AN_INTERVAL
        return is_early and not self._is_suspect and not any(map(doubt, self.results()))

    def _round(self, may_borrow: bool) -> Failure | None:
        number = len(self.trials)
        seed = derive(self.seed, "timing", *self.parts, number)
        trial = Trial(self.size, self.submission.bench.cores, seed, self.sizes)
        if may_borrow and trial in self.remembered:
            times = self._confirmed(partial(self._submission_alone, trial))
            self._borrowed.append(number)
        else:
            given = replace(trial, is_in_doubt=number >= ROUNDS_FOR_AN_INTERVAL)
            times = self._confirmed(partial(self._pair, given, 1 if number % 2 else -1))
        if isinstance(times, Failure):
            return times
        self._remember(trial, times[1])
        self.trials.append(trial)
        self.theirs.append(replace(times[0], results=None))
        self.ours.append(replace(times[1], results=None))
        return None

    def _replace_borrowed(self) -> None:
        """A mark that is in any doubt rests only on runs of the reference beside this hand-in."""
        while self._borrowed:
            at = self._borrowed.pop()
            self.ours[at] = self._confirmed(partial(self._reference_alone, self.trials[at]))

    def _remember(self, trial: Trial, ours: Timed) -> None:
        before = self.remembered.get(trial)
        is_steady = before and 1 / MOST_DRIFT <= ours.seconds / before.seconds <= MOST_DRIFT
        if not (self.trials or is_steady):
            self.remembered.clear()
        # A run whose results help to judge the submission's cannot be left out.
        if ours.results is None:
            self.remembered.setdefault(trial, ours)

    def _pair(self, trial: Trial, step: int) -> tuple[Timed, Timed] | Failure:
        """Time the submission and the reference. With a `step` of -1 the reference runs first."""
        started = self._now()
        # Both start up at once, so that the timed runs follow one another closely.
        with ThreadPoolExecutor(1) as beside:
            preparing = beside.submit(self.reference.prepare, trial)
            unready = self.submission.prepare(trial)
        if failure := preparing.result():
            raise self._reference_failed(failure)
        if unready:
            return unready
        # Taking turns to go first cancels a drift in the machine's speed.
        in_turn = (self.submission, self.reference)[::step]
        theirs, ours = [each.time(trial) for each in in_turn][::step]
        if isinstance(ours, Failure):
            raise self._reference_failed(ours)
        if isinstance(theirs, Failure):
            return theirs
        self.setting_up = self._now() - started - theirs.seconds - ours.seconds
        if wrong := self.submission.program.settle(trial, theirs, ours):
            if failure := self.reference.program.settle(trial, ours):
                raise self._reference_failed(failure)
            return wrong
        return theirs, ours

    def _submission_alone(self, trial: Trial) -> tuple[Timed, Timed] | Failure:
        theirs = self.submission.prepare(trial) or self.submission.time(trial)
        if isinstance(theirs, Failure):
            return theirs
        return self.submission.program.settle(trial, theirs) or (theirs, self.remembered[trial])

    def _reference_alone(self, trial: Trial) -> Timed:
        ours = self.reference.prepare(trial) or self.reference.time(trial)
        if isinstance(ours, Failure):
            raise self._reference_failed(ours)
        return ours

    def _reference_failed(self, failure: Failure) -> MachineError:
        what = f"The reference failed {', '.join(self.parts)}"
        return MachineError(f"{what}: {failure.message}\n{failure.output or ''}")

    def _result(self, name: str, part: str | None) -> BenchmarkResult:
        def seconds(timed: Timed) -> float:
            return timed.parts[part] if part else timed.seconds

        rounds = [
            Round(submission=seconds(theirs), reference=seconds(ours))
            for theirs, ours in zip(self.theirs, self.ours, strict=True)
        ]
        typical = sorted(self.theirs, key=seconds)[len(rounds) // 2]
        factor = self.baseline_ratios.get(name)
        ratios = [(factor or 1) * each.submission / each.reference for each in rounds]
        return BenchmarkResult(
            id=name,
            size=self.size,
            baseline_ratio=factor,
            reference_gain=self.reference_gains.get(name, 1),
            cores=self.submission.bench.cores,
            rounds=rounds,
            observed=dict(typical.parts),
            printed=dict(typical.printed),
            bandwidth_share=typical.bandwidth_share,
            remark=typical.remark,
            **median_interval(ratios)._asdict(),
        )
