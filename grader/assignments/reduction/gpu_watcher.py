"""Watching a reduction on a real GPU."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from grader.assignments import building
from grader.assignments.base import Bench
from grader.assignments.building import OURS
from grader.assignments.reduction import compute_sanitizer, nsight
from grader.assignments.reduction.cases import ReductionCase
from grader.assignments.reduction.watching import Command, Seen, Tool, Watcher
from grader.assignments.rules import MissingToolError
from grader.kernel_reports import REPORT_FILE, KernelReport, Withheld, read_report
from reference.warps.gpus import nearest_gpu

HOOKS = f"{OURS}/launches.so"
# Without its kernels or its data, a program may wait for ever.
WITHHELD_STRETCH, WITHHELD_SECONDS = 2, 2.0
TINY_CASE = ReductionCase(values=(32,))


@dataclass
class GpuWatcher(Watcher):
    bench: Bench
    command: Command
    tiny_program: Callable[[], Command]
    """One that is known to be right, with which a tool can be tried."""
    _seconds: dict[ReductionCase, float] = field(default_factory=dict)
    _sanitized: dict[tuple[Tool, ReductionCase], Seen] = field(default_factory=dict)

    def __post_init__(self) -> None:
        assert self.bench.gpu is not None
        self.gpu = nearest_gpu(self.bench.gpu.capability).override(sms=self.bench.gpu.sms)

    def name_of(self, tool: Tool) -> str:
        return f"compute-sanitizer's {tool}"

    def launches(self, case: ReductionCase, withheld: Withheld = "") -> Seen:
        source = building.own_files(__package__, "launches.cpp")
        argv = ["g++", "-std=c++17", *building.SHARED_LIBRARY, *source, "-ldl"]
        job = self.command.job(self.bench, case)
        files = {**job.files, HOOKS: building.build_own(self.bench, argv, source)}
        env = {**job.env, **building.preloading(HOOKS), "WITHHOLD": withheld}
        if withheld and case in self._seconds:
            seconds = WITHHELD_STRETCH * self._seconds[case] + WITHHELD_SECONDS
            job = replace(job, limits=job.limits.model_copy(update={"seconds": seconds}), grace=0)
        outcome = self.bench.sandbox.run(replace(job, files=files, env=env, collect=[REPORT_FILE]))
        self._seconds.setdefault(case, outcome.seconds)
        return Seen(outcome, read_report(outcome.files.get(REPORT_FILE, b"")))

    def hazards(self, tool: Tool, case: ReductionCase) -> Seen:
        if (tool, case) not in self._sanitized:
            seen = compute_sanitizer.run(self.bench, tool, self.command.job(self.bench, case))
            if not seen.outcome.ok and not seen.report.hazards:
                self.prove_sanitizer(tool)
            self._sanitized[tool, case] = seen
        return self._sanitized[tool, case]

    def counts(self, case: ReductionCase) -> KernelReport:
        return nsight.profile(self.bench, self.command.job(self.bench, case))

    def prove_withholding(self) -> None:
        tiny = GpuWatcher(self.bench, self.tiny_program(), self.tiny_program)
        outcome, report = tiny.launches(TINY_CASE, "kernels")
        if not report.launches or "max 0," not in outcome.stdout:
            raise MissingToolError("Kernel launches cannot be watched with this GPU driver.")

    def prove_sanitizer(self, tool: Tool) -> None:
        compute_sanitizer.require(self.bench, tool, self.tiny_program().job(self.bench, TINY_CASE))
