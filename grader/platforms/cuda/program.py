"""A program built by nvcc: running it on a GPU or in the emulator, and timing its parts."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import median
from typing import Any, Self

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import OURS, PRELOAD, build_preload, preloading
from grader.platforms.clocks import lasting, missed_gate
from grader.platforms.compiled import Compiled, CompiledFunction
from grader.platforms.cuda import emulator, slowness
from grader.platforms.cuda.emulated import EmulatedRuns
from grader.platforms.cuda.kernel_reports import KernelReport
from grader.platforms.cuda.nvcc import UNOPTIMISED
from grader.platforms.cuda.printed_times import impossible, read_times
from grader.platforms.cuda.timeline import Timeline, read_timeline
from grader.platforms.endings import minding_input
from grader.platforms.profiling.finding import Modelled
from grader.platforms.program import CaseT, Timed, Trial, size_of
from grader.platforms.rule import UnjudgedError
from grader.platforms.task import Samples, Task
from grader.sandbox import Ending, Files, Job, Outcome
from grader.util.errors import MachineError

GATE_SOURCES = ("cuda_gate.c", "parsers.c", "parsers.h", "with_cupti.sh")
# A program's own clock may also cover CUDA's start-up, as it would outside the grader.
CUDA_START_SECONDS = 2.0

USES_STREAMS = re.compile(rb"cu(da)?Stream|cudaGraph|cuda::stream|per-thread|PER_THREAD")

MISCOMPILED = (
    "it fails on this GPU, but passes there without NVIDIA's last optimiser, and in the emulator. "
    "The fault may be the compiler's, so a TA must decide"
)
RACED = "This run had a data race."

# Parsing takes as long whatever the digits are. Sorting and selecting are quick on equal values.
PROBE_SECONDS = 2.0
LOADING_MAY_VARY = 0.3
# On equal values a pair of heaps still takes half of its time, and std::sort a fifth.
HIDDEN_WORK_FACTOR = 2


@dataclass(frozen=True)
class CudaProgram(Compiled[CaseT]):
    gate: bytes = b""
    hidden_seconds: float = 0.0
    """The seconds for each number of host work that is done during loading."""
    emulated: EmulatedRuns = field(default_factory=EmulatedRuns, compare=False)

    def judge_with(self, bench: Bench, case: CaseT, spare: Sequence[str]) -> Failure | None:
        if bench.gpu:
            failure = super().judge_with(bench, case, spare)
            if failure and not spare and self._is_miscompiled(bench, case, failure):
                raise UnjudgedError(MISCOMPILED)
            return failure
        job = self.job(bench, case)
        return self._judge_emulated(bench, replace(job, argv=[*job.argv, *spare]), case)

    def launch(self, bench: Bench, job: Job, workers: int, env: Mapping[str, str]) -> Job:
        """Launch the job. CUDA starts twice as slowly with eight queues, which only streams use."""
        has_streams = any(map(USES_STREAMS.search, self.files.values()))
        queues = {} if has_streams else {"CUDA_DEVICE_MAX_CONNECTIONS": "1"}
        return super().launch(bench, job, workers, {**queues, **env})

    def for_emulator(self, bench: Bench) -> bytes | None:
        """Return the program as built for the emulator.

        On a GPU that takes a separate build. If the emulator is broken there, the result is None
        and nobody loses marks.
        """
        if bench.gpu is None:
            return self.executable.content
        usable = bench.emulation and emulator.compiles(bench.sandbox, bench.limits.build)
        if usable and self.emulated.built is None:
            built = self.executable.variant(replace(bench, gpu=None), "")
            self.emulated.built = built if isinstance(built, bytes) else b""
        return self.emulated.built or None

    def stand_in(self, bench: Bench) -> tuple[Self, Bench] | None:
        """Prefer the emulator, since a GPU takes a third of a second to start each run."""
        if not (bench.gpu and (built := self.for_emulator(bench))):
            return None
        executable = replace(self.executable, content=built)
        emulated = replace(self, executable=executable, emulated=EmulatedRuns(), rewordings={})
        return emulated, replace(bench, gpu=None)

    def modelled(self, bench: Bench, samples: Samples[CaseT]) -> Modelled | None:
        built = self.for_emulator(bench)
        return slowness.modelled(replace(bench, gpu=None), self, built, samples) if built else None

    def for_timing(self, bench: Bench) -> Self:
        gated = replace(self, gate=build_gate(bench))
        if not (self.task.prints_phases and self.task.watched_sizes):
            return gated
        probe = Trial(self.task.watched_sizes.large, bench.cores, seed=0)
        return replace(gated, hidden_seconds=gated._work_within_loading(bench, probe) / probe.size)

    def prepare(self, bench: Bench, trial: Trial) -> Failure | None:
        job = self.gated_job(bench, self.task.timed_case(trial), self.gate)
        env = {**preloading(PRELOAD), "PARGRADE_NUMBERS": str(trial.size)}
        job = self.launch(bench, replace(job, collect=["fault.txt"]), 1, env)
        outcome = bench.sandbox.run(job)
        if fault := outcome.files.get("fault.txt"):
            raise MachineError(f"Cannot observe the GPU: {fault[:200].decode(errors='replace')}.")
        return missed_gate(outcome)

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        case = self.task.timed_case(trial)
        outcome, timeline = self._observe(bench, case, self.late_files(case))
        if failure := self.verdict(outcome, case):
            return failure
        if timeline is None:
            remark = "Its parts could not be observed, so all of it counts as computation."
            return Timed(outcome.seconds, {"computation": outcome.seconds}, remark=remark)
        hidden = min(self.hidden_seconds * trial.size, timeline.loading)
        times = read_times(outcome.printed) if self.task.prints_phases else {}
        least = {"computation": timeline.kernels, "overall": timeline.kernels + timeline.loading}
        return Timed(
            outcome.seconds,
            parts={
                "loading": timeline.loading - hidden,
                "set-up": timeline.set_up,
                "upload": timeline.upload,
                "computation": timeline.computation + hidden,
                "kernels": timeline.kernels,
                "download": timeline.download,
                "overall": outcome.seconds,
            },
            printed={part: " + ".join(map(str, each[:4])) for part, each in times.items()},
            unseen=outcome.seconds - timeline.whole,
            bandwidth_share=peak_share(bench, self.task, trial.size, timeline.computation + hidden),
            remark=_remark_on(hidden),
            suspicion=impossible(times, least, outcome.seconds + CUDA_START_SECONDS),
        )

    def _is_miscompiled(self, bench: Bench, case: CaseT, failure: Failure) -> bool:
        """CUDA 13.0's ptxas, for one, drops a minus sign in max(max(a, -b), c) for an H100."""
        if failure.reason not in ("wrong_answer", "crashed") or failure.flagged:
            return False
        if not (stand_in := self.stand_in(bench)):
            return False
        emulated, without_gpu = stand_in
        try:
            if (
                emulated.judge(without_gpu, case)
                or emulated.emulated.searched[case].report.has_race
            ):
                return False
        except UnjudgedError:
            return False
        if self.emulated.unoptimised is None:
            built = self.executable.variant(bench, UNOPTIMISED)
            self.emulated.unoptimised = built if isinstance(built, bytes) else b""
        if not (plain := self.emulated.unoptimised):
            return False
        return not self.verdict(self.run(bench, case, self.job(bench, case, plain)), case)

    def _judge_emulated(self, bench: Bench, job: Job, case: CaseT) -> Failure | None:
        """Judge an emulated run. Raise UnjudgedError if a GPU might give another verdict."""

        def tried(bias: int) -> tuple[Failure | None, KernelReport]:
            biased = replace(job, env={**job.env, "EMULATOR_BIAS": str(bias)})
            outcome, report = self.emulated.run(bench, biased, case, "races")
            if report.stop:
                raise UnjudgedError(report.stop)
            return minding_input(job, outcome, self.verdict(outcome, case)), report

        failure, report = tried(0)
        # A GPU's approximations differ in the last bits. A failure must not hang on those.
        if failure and report.doubt and not all(tried(bias)[0] for bias in (1, -1)):
            raise UnjudgedError(f"it fails in the emulator, but may not on a GPU: {report.doubt}")
        cause = report.error or (RACED if report.has_race else None)
        if failure and not failure.flagged and cause:
            message = f"{failure.message} {cause}"
            return failure.model_copy(update={"message": message, "explained": True})
        return failure

    def _work_within_loading(self, bench: Bench, probe: Trial) -> float:
        """Measure how much the loading time depends on the values, which mere parsing does not."""
        case = self.task.timed_case(probe)
        varied = self.task.input_files(case)
        inputs = [varied, {name: _made_alike(text) for name, text in varied.items()}]
        hasty, excesses = bench.giving_up_after(PROBE_SECONDS), []

        def loading(files: Files) -> float:
            if self.prepare(hasty, probe):
                return 0.0
            timeline = self._observe(hasty, case, {**self.late_files(case), **files})[1]
            return timeline.loading if timeline else 0.0

        def compare(turn: int) -> float:
            step = -1 if turn % 2 else 1
            on_varied, on_equal = [loading(each) for each in inputs[::step]][::step]
            excesses.append(on_varied - on_equal)
            return on_varied / on_equal if on_varied and on_equal else 1.0

        found = lasting(compare, 1 + LOADING_MAY_VARY)
        return HIDDEN_WORK_FACTOR * median(excesses) if found else 0.0

    def _observe(self, bench: Bench, case: CaseT, files: Files) -> tuple[Outcome, Timeline | None]:
        """Trace a run from the first pause in gate.c to the last."""
        sandbox = bench.sandbox
        outcome = sandbox.resume(bench.start_up_limits)
        if outcome.ending == Ending.PAUSED:
            limits = bench.run_limits(self.task.extra_time(case))
            outcome = sandbox.resume(limits, files, self.task.output_files(case))
        if outcome.ending != Ending.PAUSED:
            return outcome, None
        traced = sandbox.resume(bench.start_up_limits, collect=["trace.txt"])
        return outcome, read_timeline(traced.files.get("trace.txt", b""), size_of(case))


@dataclass(frozen=True)
class CudaFunction(CompiledFunction[CaseT], CudaProgram[CaseT]):
    @property
    def works_on_device(self) -> bool:
        return self.task.on_device


def build_gate(bench: Bench) -> bytes:
    return build_preload(bench, ["sh", f"{OURS}/with_cupti.sh"], __package__, *GATE_SOURCES)


def peak_share(bench: Bench, task: Task[Any], size: int, seconds: float) -> float | None:
    """The task's least traffic in that time, as a share of what the GPU's memory can deliver."""
    peak, moved = bench.gpu.peak_bandwidth if bench.gpu else 0, task.bytes_moved(size)
    return moved / seconds / peak if moved and seconds and peak else None


def _made_alike(text: bytes) -> bytes:
    """Each number becomes the power of ten that has as many digits."""
    return re.sub(rb"\d+", lambda number: b"1".ljust(len(number[0]), b"0"), text)


def _remark_on(hidden: float) -> str | None:
    if not hidden:
        return None
    return (
        f"Loading is quicker when the values are equal, so it includes work on them: about "
        f"{1000 * hidden:.3g} ms, which counts as computation."
    )
