"""Timing one checked hand-in, with the machine to itself."""

import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass, field
from typing import Any

from grader.intake import HandIn
from grader.judging.benches import open_bench
from grader.judging.check_pass import Checked, read_hand_in
from grader.judging.plan import Plan
from grader.judging.probing import machine_of
from grader.judging.slowness import Diagnoser, Subject
from grader.judging.steps import step_failed, with_cost
from grader.judging.timing import Contestant, Race
from grader.judging.timing.cores import furthest_apart
from grader.judging.timing.locks import claim_machine
from grader.judging.timing.neighbours import Watch, gpu_in_use
from grader.judging.timing.scaling import peak_bandwidth, sweep
from grader.model.course import ScalingSettings
from grader.model.results import (
    BenchmarkResult,
    CheckResult,
    Failure,
    Findings,
    Scaling,
    ScalingPoint,
    Untimed,
)
from grader.model.scoring.curve import doubt
from grader.platforms.bench import Bench
from grader.platforms.clocks import implausible
from grader.platforms.program import Program, Timed, Trial
from grader.sandbox import Files, Ledger
from grader.sandbox.gpu import Card
from grader.util.errors import MachineError

SECONDS_FOR_ADVICE = 8


@dataclass
class _Entry:
    """This holds the state and the results so far of timing one hand-in."""

    hand_in: HandIn
    checked: Checked
    ledger: Ledger = field(default_factory=Ledger)
    ready: dict[tuple[str, int], Program[Any] | Failure] = field(default_factory=dict)
    steps: list[CheckResult] = field(default_factory=list)
    benchmarks: list[BenchmarkResult] = field(default_factory=list)
    untimed: list[Untimed] = field(default_factory=list)
    subjects: dict[str, Subject] = field(default_factory=dict)
    """For each program that has been timed, what its diagnosis needs."""
    _benches: dict[tuple[str, tuple[int, ...]], Bench] = field(default_factory=dict)
    _open: ExitStack = field(default_factory=ExitStack)

    @contextmanager
    def bench(self, owner: str, plan: Plan) -> Iterator[Bench]:
        """Yield a sandbox. It stays open for the next benchmark, so Python need not recompile."""
        key = owner, tuple(plan.host.cores)
        bench = self._benches.pop(key, None)
        bench = bench or self._open.enter_context(open_bench(plan, self.ledger))
        yield bench
        self._benches[key] = bench  # not after a fault, which may have broken it

    def close(self) -> None:
        self._benches.clear()
        self._open.close()


def due_benchmarks(plan: Plan, findings: Findings) -> list[str]:
    settled = {each.id for each in findings.untimed} | {each.id for each in findings.benchmarks}
    names = [] if findings.fault or plan.host.no_gpu else plan.settings.enabled_benchmarks
    return [name for name in names if name not in settled]


class Timer:
    """Times submissions one after another, and builds each reference once."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._built_references: dict[object, Program[Any] | Failure] = {}
        self._references: dict[object, Program[Any]] = {}
        self._reference_runs: dict[object, dict[Trial, Timed]] = {}
        self._diagnoser = Diagnoser(plan.course.diagnosis.seconds)
        self._peaks: dict[int, float] = {}
        self._reference_sweeps: dict[object, list[ScalingPoint]] = {}

    def time(self, hand_in: HandIn, checked: Checked) -> Findings:
        findings, plan = checked.findings, self._plan
        if not (due := due_benchmarks(plan, findings)):
            return findings
        entry = _Entry(hand_in, checked)
        if plan.estimates:
            unknown = [name for name in due if not plan.settings.benchmarks[name].baseline_ratio]
            why = "the course records no baseline_ratio to estimate it from"
            entry.untimed += [Untimed(id=name, forfeited=False, message=why) for name in unknown]
            due = [name for name in due if name not in unknown]
        with claim_machine(plan.course.timing, alone=True), closing(entry):
            started, shared = time.monotonic(), self._gpu_in_use()
            for names in self._sharing_runs(due):
                self._benchmark(entry, names)
            scaling = self._sweep(entry)
            entry.close()
            findings = self._with_times(entry, scaling, shared or self._gpu_in_use())
            if plan.diagnoses and not plan.assignment.needs_gpu:
                findings = self._diagnoser.diagnosed(findings, list(entry.subjects.values()))
        return with_cost(findings, started, entry.ledger, plan.settings.limits)

    def _with_times(self, entry: _Entry, scaling: Scaling | None, gpu_shared: bool) -> Findings:
        findings, here = entry.checked.findings, {"machine": machine_of(self._plan)}
        timed = [b.model_copy(update={"gpu_shared": gpu_shared, **here}) for b in entry.benchmarks]
        update = {
            "checks": findings.checks + [step.model_copy(update=here) for step in entry.steps],
            "benchmarks": findings.benchmarks + timed,
            "untimed": findings.untimed + entry.untimed,
            "scaling": scaling and scaling.model_copy(update=here),
        }
        return findings.model_copy(update=update)

    def _sharing_runs(self, names: Sequence[str]) -> Iterable[list[str]]:
        groups: dict[object, list[str]] = {}
        for name in names:
            benchmark = self._plan.settings.benchmarks[name]
            key = self._program_of(name), benchmark.size, benchmark.cores
            groups.setdefault(key, []).append(name)
        return groups.values()

    def _benchmark(self, entry: _Entry, names: list[str]) -> None:
        settings = self._plan.settings.benchmarks
        scored = any(settings[name].weight for name in names)
        try:
            results, failure = self._race(entry, names, scored)
        except MachineError as error:
            if scored:
                raise
            results, failure = [], Failure(reason="fault", message=str(error))
        entry.benchmarks += results
        if not scored:
            if failure and not results:
                entry.untimed += [
                    Untimed(id=name, forfeited=False, message=failure.message) for name in names
                ]
            return
        if failure:
            step, title = f"timed-{names[0]}", f"timing {' and '.join(names)}"
            entry.steps.append(step_failed(step, title, self._program_of(names[0]), failure))
        if failure and not results:
            why = "a TA must decide on its timed run" if failure.flagged else "a timed run failed"
            entry.untimed += [
                Untimed(id=name, forfeited=not failure.flagged, message=why) for name in names
            ]

    def _race(
        self, entry: _Entry, names: list[str], scored: bool
    ) -> tuple[list[BenchmarkResult], Failure | None]:
        settings, timing = self._plan.settings, self._plan.course.timing
        benchmark, program_name = settings.benchmarks[names[0]], self._program_of(names[0])
        plan = self._on_cores(benchmark.cores)
        # The reference has a sandbox of its own, which no student's code has touched.
        with entry.bench("student", plan) as theirs, entry.bench("reference", plan) as ours:
            program = self._ready(theirs, entry, program_name)
            if isinstance(program, Failure):
                return [], program
            reference = self._reference(ours, self._yardstick(program), program_name)
            if not scored:  # advice needs only one round, and is dropped if that takes long
                theirs = theirs.giving_up_after(SECONDS_FOR_ADVICE)
                timing = timing.model_copy(update={"max_rounds": 1})
            parts = {name: plan.assignment.timed_part(name) for name in names}
            rivals = Contestant(program, theirs), Contestant(reference, ours)
            gains = {n: plan.assignment.reference_gain(n, program.language) for n in names}
            factors = {n: (settings.benchmarks[n].baseline_ratio or 1) * gains[n] for n in names}
            factors = factors if plan.estimates else {}
            race = Race(
                *rivals,
                benchmark.size,
                parts,
                plan.seed,
                factors,
                gains,
                entry.ledger,
                tuple(benchmark.sizes.items()),
                self._reference_runs.setdefault((id(reference), *names), {}),
            )
            watch = Watch([theirs.sandbox, ours.sandbox])
            if failure := race.run(timing, lambda each: doubt(each, settings)):
                return [], failure
            load = {"neighbours": watch.busy_cores()}
            if (failure := race.audit() if scored else None) and not failure.flagged:
                return [], failure
        results = [each.model_copy(update=load) for each in race.results()]
        if scored:
            subject = Subject(
                program_name,
                results[0],
                plan,
                program,
                None if plan.estimates else reference,
                race.trials[-1],
                race.setting_up,
            )
            entry.subjects.setdefault(program_name, subject)
        return results, failure or next(filter(None, map(self._too_fast, results)), None)

    def _yardstick(self, program: Program[Any]) -> Files:
        assignment, estimates = self._plan.assignment, self._plan.estimates
        files = (assignment.baseline if estimates else assignment.reference)(program.language)
        return assignment.matched(files, program)

    def _too_fast(self, result: BenchmarkResult) -> Failure | None:
        least = self._plan.settings.benchmarks[result.id].implausible_below
        if result.baseline_ratio or result.ratio >= least:
            return None
        return implausible(
            f"{result.id} took 1/{1 / result.ratio:,.0f} of the reference's time, which no known "
            "way of doing the work achieves."
        )

    def _sweep(self, entry: _Entry) -> Scaling | None:
        settings = self._plan.settings.scaling
        results = [*entry.checked.findings.benchmarks, *entry.benchmarks]
        known = self._plan.settings.enabled_benchmarks
        timed = {self._program_of(each.id) for each in results if each.id in known}
        if not (self._plan.sweeps and settings and settings.enabled and timed):
            return None
        try:
            return self._sweep_programs(entry, settings, timed)
        except MachineError as error:  # advice is no reason to lose the marks
            workers, why = self._plan.assignment.runs_on.workers, [str(error)]
            return Scaling(size=settings.size, workers=workers, points=[], cut_short=why)

    def _sweep_programs(self, entry: _Entry, settings: ScalingSettings, timed: set[str]) -> Scaling:
        assignment, plan = self._plan.assignment, self._on_cores(settings.cores[-1])
        with entry.bench("student", plan) as bench:
            ready = {n: self._ready(bench, entry, n) for n in assignment.programs if n in timed}
            programs = {name: each for name, each in ready.items() if isinstance(each, Program)}
            moved = max((p.bytes_moved(settings.size) or 0 for p in programs.values()), default=0)
            if moved and moved not in self._peaks:
                with open_bench(plan, entry.ledger) as apart:  # a warm interpreter would be ended
                    self._peaks[moved] = peak_bandwidth(apart, moved // 2)
            peak = self._peaks.get(moved)
            scaling = self._swept(programs, bench, settings, peak)
        shown = programs.items() if self._plan.is_for_a_class and not self._plan.estimates else ()
        points = [
            p
            for name, each in shown
            for p in self._reference_points(entry, name, self._yardstick(each), settings)
        ]
        return scaling.model_copy(update={"reference": points})

    def _swept(
        self,
        programs: Mapping[str, Program[Any]],
        bench: Bench,
        settings: ScalingSettings,
        peak: float | None,
    ) -> Scaling:
        plan = self._plan
        timed = {min(each.cores, bench.cores) for each in plan.settings.enabled_benchmarks.values()}
        first = timed if plan.is_for_a_class else None
        return sweep(
            programs, bench, settings, plan.assignment.runs_on.workers, peak, plan.seed, first
        )

    def _reference_points(
        self, entry: _Entry, name: str, reference: Files, settings: ScalingSettings
    ) -> list[ScalingPoint]:
        key = name, frozenset(reference.items())
        if key not in self._reference_sweeps:
            with entry.bench("reference", self._on_cores(settings.cores[-1])) as bench:
                programs = {name: self._reference(bench, reference, name)}
                swept = self._swept(programs, bench, settings, None)
            self._reference_sweeps[key] = swept.points
        return self._reference_sweeps[key]

    def _on_cores(self, count: int) -> Plan:
        """Limit the plan to `count` cores, so that starting extra threads gains nothing."""
        return self._plan.with_host(cores=furthest_apart(self._plan.host.cores, count))

    def _gpu_in_use(self) -> bool:
        return isinstance(self._plan.host.gpu, Card) and gpu_in_use(self._plan.host.gpu.uuid)

    def _program_of(self, benchmark: str) -> str:
        program = self._plan.assignment.timed_program(benchmark)
        assert program is not None
        return program

    def _ready(self, bench: Bench, entry: _Entry, name: str) -> Program[Any] | Failure:
        programs = entry.checked.programs
        if name not in programs:
            submission = read_hand_in(self._plan, entry.hand_in)
            if submission.sha256 != entry.checked.findings.sha256:
                raise MachineError(f"{entry.hand_in.shown_path} changed while it was being graded.")
            built = self._plan.assignment.build(bench, submission.files, name).made
            if isinstance(built, Failure):
                raise MachineError(f"It built for its checks, but not again. {built.message}")
            programs[name] = built
        if (name, bench.cores) not in entry.ready:
            entry.ready[name, bench.cores] = programs[name].for_timing(bench)
        return entry.ready[name, bench.cores]

    def _reference(self, bench: Bench, files: Files, name: str) -> Program[Any]:
        source = name, frozenset(files.items())
        if source not in self._built_references:
            self._built_references[source] = self._plan.assignment.build(bench, files, name).made
        if (key := (source, bench.cores)) not in self._references:
            built = self._built_references[source]
            ready = built if isinstance(built, Failure) else built.for_timing(bench)
            if isinstance(ready, Failure):
                del self._built_references[source]  # the next hand-in tries again
                raise MachineError(f"The reference does not build. {ready.message}\n{ready.output}")
            self._references[key] = ready
        return self._references[key]
