"""Diagnosing programs with threads or ranks, by further runs after the timed ones."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from statistics import median
from typing import Any, NamedTuple, TypeVar

from grader.judging.benches import open_bench
from grader.judging.plan import Plan
from grader.judging.slowness.ranking import Diagnosed, slowdowns, undiagnosed, with_diagnosis
from grader.judging.steps import with_time_spent
from grader.model.results import BenchmarkResult, Findings, Profile, ScalingPoint
from grader.model.scoring.curve import settings_for
from grader.platforms.bench import Bench
from grader.platforms.compiled import Compiled
from grader.platforms.profiling.finding import Finding
from grader.platforms.profiling.loops import Loops
from grader.platforms.profiling.profiler import Profiler, Timing
from grader.platforms.profiling.sampling import UnprofiledError
from grader.platforms.profiling.tally import hot_lines
from grader.platforms.profiling.waiting import Waits
from grader.platforms.profiling.working import LEAST_FACTOR, Work
from grader.platforms.program import Program, Trial
from grader.sandbox import Ledger

# Within NEAR times the reference's time, a program is near the machine's limit. NEAR_IN_DOUBT
# applies instead if its rounds cannot show that it is slower at all.
NEAR, NEAR_IN_DOUBT = 1.2, 1.4
LEAST_SHARE = 0.1
# One run may take this share of the time left. Only a longer run gets a smaller input, since
# that may fit a cache and mislead.
SHARE_FOR_A_RUN = 0.5
MOST_SECONDS_ALONE = 0.6
# An imbalance below this may be an accident of one run, so it is sampled again.
DOUBTFUL_IMBALANCE = 0.3
# Work with no known slow pattern is reported from this ratio on, or from full_marks if lower.
PLAINLY_SLOW = 2.0
# In a batch, a program with full marks gets this share of the time. It is enough for a timeline,
# and for the causes that show in it.
SHARE_WITH_FULL_MARKS = 0.25

T = TypeVar("T")


class Subject(NamedTuple):
    name: str
    result: BenchmarkResult
    plan: Plan
    """The plan is limited to the cores that the program was timed on."""
    program: Program[Any]
    reference: Program[Any] | None
    trial: Trial
    setting_up: float

    @property
    def seconds(self) -> float:
        return median(each.submission for each in self.result.rounds)


@dataclass
class _OfReference:
    """This caches the reference's measurements, which all hand-ins of a batch are compared with."""

    loops: Loops | None = None
    speed_up: float | None = None


class Diagnoser:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self._references: dict[int, _OfReference] = {}

    def diagnosed(self, findings: Findings, subjects: Sequence[Subject]) -> Findings:
        """Diagnose the programs. The furthest from full marks goes first, as time may run out."""
        started, found, ledger = time.monotonic(), list[Diagnosed](), Ledger()
        for subject in sorted(subjects, key=_standing):
            is_brief = subject.plan.is_for_a_class and _standing(subject) >= 1
            deadline = started + self._seconds * (SHARE_WITH_FULL_MARKS if is_brief else 1)
            if (
                is_brief
                and time.monotonic() + subject.setting_up / 2 + subject.seconds > deadline
                and found
            ):
                found.append(Diagnosed(Profile(program=subject.name, summary=_summary(subject))))
                continue
            known = self._references.setdefault(id(subject.reference), _OfReference())
            try:
                with open_bench(subject.plan, ledger) as bench:
                    found.append(_Diagnosis(subject, findings, bench, known, deadline).made())
            except Exception as error:  # the marks are known, and must not be lost for this
                found.append(undiagnosed(subject.name, error))
        # The timing pass counts the wall time.
        return with_diagnosis(with_time_spent(findings, 0, ledger), found, started)


def _standing(subject: Subject) -> float:
    """Return the full-marks ratio over the program's own. At 1 or more it has full marks."""
    return settings_for(subject.result, subject.plan.settings).full_marks / subject.result.ratio


def _is_near(result: BenchmarkResult) -> bool:
    return result.ratio <= NEAR or (result.low <= 1 and result.ratio <= NEAR_IN_DOUBT)


def _summary(subject: Subject, has_causes: bool = False) -> str:
    result = subject.result
    about = "about " * bool(result.baseline_ratio)
    takes = f"It takes {about}{result.ratio:.1f} times the reference's time"
    if _is_near(result):
        return f"{takes}, which is near the limit of this machine. There is little to gain."
    if not isinstance(subject.program, Compiled):
        return f"{takes}. Only a compiled program can be sampled for the cause."
    if has_causes:
        return f"{takes}."
    if _standing(subject) >= 1:
        return f"{takes}, which is near enough for full marks."
    return f"{takes}. No one cause stands out, so look at its hottest lines."


class _Diagnosis:
    def __init__(
        self, subject: Subject, findings: Findings, bench: Bench, known: _OfReference, end: float
    ) -> None:
        self.subject, self.known, self.end, self.scaling = subject, known, end, findings.scaling
        self.result = subject.result
        self.settings = settings_for(subject.result, subject.plan.settings)
        self.worker = subject.plan.assignment.runs_on.workers
        self.speed_up = self._swept(self.scaling.points if self.scaling else [])
        known.speed_up = known.speed_up or self._swept(
            self.scaling.reference if self.scaling else []
        )
        self.profiler = self._profiler(bench, subject.program, subject.seconds, is_first=True)

    def made(self) -> Diagnosed:
        profiler, name = self.profiler, self.subject.name
        is_compiled = isinstance(self.subject.program, Compiled)
        found = self._findings() if is_compiled and not _is_near(self.result) else []
        activity = profiler.activity if is_compiled else None
        self._measure_speed_up(activity.busy if activity else 1)
        if not self.known.speed_up:
            self.known.speed_up = self._of_reference(self._speed_up_of)
        task = self.subject.plan.assignment.task
        profile = Profile(
            program=name,
            summary=_summary(self.subject, bool(found)),
            workers=self.worker,
            cores=self.result.cores,
            input=task.size_in_words(profiler.trial.size),
            seconds=profiler.seconds,
            lanes=activity.lanes() if activity else [],
            hot_lines=hot_lines(activity.time()) if activity else [],
            speed_up=self.speed_up,
            reference_speed_up=self.known.speed_up,
            most_speed_up=self._most_speed_up(),
        )
        return Diagnosed(profile, slowdowns(name, found, self.subject.seconds))

    def _findings(self) -> list[Finding]:
        found, ratio = self._of_waiting(), self.result.ratio
        if any(
            f.cause == "imbalance" and LEAST_SHARE <= f.share < DOUBTFUL_IMBALANCE for f in found
        ):
            self.profiler.sample_again()
            found = self._of_waiting()
        if self.profiler.activity.busy * ratio >= LEAST_FACTOR:
            with suppress(UnprofiledError):
                found += self._of_the_work()
        # No estimate promises to beat the reference.
        capped = (each._replace(share=min(each.share, 1 - 1 / ratio)) for each in found)
        return [each for each in capped if each.share >= LEAST_SHARE]

    def _of_waiting(self) -> list[Finding]:
        activity, cores = self.profiler.activity, self.settings.cores
        return list(Waits(activity, self.worker, self.profiler.seconds, cores).findings())

    def _of_the_work(self) -> list[Finding]:
        activity, loops = self.profiler.activity, self.profiler.loops
        if not self.known.loops and loops.has_a_trait:
            self.known.loops = self._of_reference(lambda each: each.loops)
        self._measure_speed_up(activity.busy)
        work = Work(
            activity,
            loops,
            self.worker,
            self.result.ratio,
            least_factor=max(LEAST_FACTOR, min(PLAINLY_SLOW, self.settings.full_marks)),
            speed_up=self.speed_up,
            reference=self.known.loops,
            needs_one_pass=self.subject.program.bytes_moved(self.result.size) is not None,
        )
        return list(work.findings())

    def _measure_speed_up(self, busy: float) -> None:
        if not self.speed_up and self.result.cores > 1:
            with suppress(UnprofiledError):
                self.speed_up = self._speed_up_of(self.profiler, busy)

    def _speed_up_of(self, profiler: Profiler, busy: float = 1) -> float:
        most = MOST_SECONDS_ALONE / self.result.cores / busy
        return profiler.speed_up(*self._within(profiler.timed.seconds, most), busy)

    def _of_reference(self, measure: Callable[[Profiler], T]) -> T | None:
        """Measure the reference in a sandbox of its own, which no student's code has touched."""
        if reference := self.subject.reference:
            seconds = self.subject.seconds / self.result.ratio
            with suppress(UnprofiledError), open_bench(self.subject.plan) as bench:
                return measure(self._profiler(bench, reference, seconds, is_first=False))
        return None

    def _profiler(
        self, bench: Bench, program: Program[Any], seconds: float, is_first: bool
    ) -> Profiler:
        timed = Timing(self.subject.trial, seconds, self.subject.setting_up)
        most = SHARE_FOR_A_RUN * max(1, self.end - time.monotonic())
        return Profiler(bench, program, *self._within(seconds, most), self.end, timed, is_first)

    def _within(self, seconds: float, most: float) -> tuple[Trial, float]:
        """Halve the timed input until it should take at most `most` seconds, if it can be."""
        trial, assignment = self.subject.trial, self.subject.plan.assignment
        while seconds > most:
            half = assignment.task.halved(trial)
            if assignment.size_problem(half.size, half.cores):
                break
            trial, seconds = half, seconds / 2
        return trial, seconds

    def _swept(self, points: Sequence[ScalingPoint]) -> float | None:
        at = self.subject.name, self.result.cores
        return next((each.speed_up for each in points if (each.program, each.cores) == at), None)

    def _most_speed_up(self) -> float:
        """Return the highest speed-up that the cores and the memory bandwidth allow."""
        points = self.scaling.points if self.scaling else []
        alone = (p for p in points if (p.program, p.cores) == (self.subject.name, 1))
        shares = [each.bandwidth_share for each in alone if each.bandwidth_share]
        return max(self.speed_up or 1, min([self.result.cores, *(1 / each for each in shares)]))
