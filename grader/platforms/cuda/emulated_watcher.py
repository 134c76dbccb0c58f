"""Watching a program in the emulator, on a machine with a GPU as on one without."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial

from grader.model.results import Failure
from grader.platforms import sanitizers
from grader.platforms.bench import Bench
from grader.platforms.cuda import emulator
from grader.platforms.cuda.emulated import EmulatedRuns
from grader.platforms.cuda.kernel_reports import HOST_CODE, Hazard, KernelReport, Seen, Stack
from grader.platforms.cuda.nvcc import FOR_HOST
from grader.platforms.cuda.program import CudaProgram
from grader.platforms.cuda.watcher import Tool, Watcher
from grader.platforms.places import frames_at
from grader.platforms.program import CaseT
from grader.platforms.rule import InconclusiveError, Ruling, UnjudgedError
from grader.sandbox import Job, Outcome
from reference.warps.gpus import nearest_gpu

SANITIZING = " ".join(
    FOR_HOST + option for option in ("-fsanitize=address", "-fno-omit-frame-pointer", "-no-pie")
)


class EmulatedWatcher(Watcher[CaseT]):
    sees_every_race = True

    def __init__(self, bench: Bench, program: CudaProgram[CaseT], built: bytes) -> None:
        """`bench` must have no GPU, and `built` must be the program as built for the emulator."""
        job_for = partial(program.job, variant=built)
        super().__init__(bench, job_for, nearest_gpu(emulator.CAPABILITY))
        self._program, self._built = program, built
        self._runs = EmulatedRuns(is_watched=True, searched=program.emulated.searched)
        self._checked: dict[CaseT, Seen] = {}

    def name_of(self, *tools: Tool) -> str:
        return "the emulator"

    def hazards(self, tool: Tool, case: CaseT) -> Seen:
        if tool == "racecheck":
            outcome, report = self._runs.searched.get(case) or self._run(case, "races")
            hazards = with_host_lines(self.bench, self._built, report.hazards)
            return Seen(outcome, replace(report, hazards=hazards))
        if case not in self._checked:
            self._checked[case] = self._run(case, "hazards")
        return self._checked[case]

    def counts(self, case: CaseT) -> KernelReport:
        report = self._run(case, "counts").report
        if report.stop:
            raise UnjudgedError(report.stop)
        return report

    def host_errors(self, cases: Sequence[CaseT]) -> Ruling | None:
        if not isinstance(built := self._sanitized, bytes):
            sanitizers.require_memory_sanitizer(self.bench)
            return InconclusiveError("Its build with AddressSanitizer fails.", built).ruling

        def run(case: CaseT) -> Outcome:
            job = self._program.job(self.bench, case, built)
            env, limits = sanitizers.ENVIRONMENT, job.limits.stretched(sanitizers.SLOWDOWN)
            job = replace(job, env={**job.env, **env}, limits=limits, collect=[sanitizers.LOGS])
            return self._runs.run(self.bench, job, case).outcome

        files, read = self._program.files, sanitizers.read_memory_error
        try:
            return sanitizers.first_report(files, cases, run, read, "AddressSanitizer")
        except InconclusiveError:  # its kernels could be watched, which is the main thing
            sanitizers.require_memory_sanitizer(self.bench)
            return None

    @cached_property
    def _sanitized(self) -> bytes | Failure:
        return self._program.executable.variant(self.bench, SANITIZING)

    def _launches(self, job: Job, case: CaseT) -> Seen:
        # A run without its data may never end, which says nothing of other runs.
        runs = replace(self._runs) if job.env["WITHHOLD"] else self._runs
        return runs.run(self.bench, job, case)

    def _run(self, case: CaseT, analysis: emulator.Analysis) -> Seen:
        return self._runs.run(self.bench, self.job(case), case, analysis)


def with_host_lines(bench: Bench, executable: bytes, hazards: list[Hazard]) -> list[Hazard]:
    frames = (frame for each in hazards for site in each.sites for frame in site.stack)
    known = frames_at(bench, executable, (at for path, at in frames if path == HOST_CODE))

    def resolved(stack: Stack) -> Stack:
        parts = (known.get(at, []) if path == HOST_CODE else [(path, at)] for path, at in stack)
        return tuple(frame for part in parts for frame in part)

    return [
        each._replace(sites=[site._replace(stack=resolved(site.stack)) for site in each.sites])
        for each in hazards
    ]
