"""What the rules need of whatever watches kernels: a real GPU's tools, or the emulator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Generic, Literal

from grader.platforms.bench import Bench
from grader.platforms.cuda.kernel_reports import KernelReport, Seen, Withheld
from grader.platforms.program import CaseT
from grader.platforms.rule import Ruling
from grader.sandbox import Job
from reference.warps import Gpu

# Without its kernels or its data, a program may wait for ever.
WITHHELD_STRETCH, WITHHELD_SECONDS = 2, 2.0

Tool = Literal["memcheck", "racecheck", "synccheck", "initcheck"]


class Watcher(ABC, Generic[CaseT]):
    sees_every_race: bool
    """Whether it follows global memory, locks and fences, and is quick enough for all inputs."""

    def __init__(self, bench: Bench, job_for: Callable[[Bench, CaseT], Job], gpu: Gpu) -> None:
        self.bench, self.gpu, self._job_for = bench, gpu, job_for
        self._seconds: dict[CaseT, float] = {}

    def job(self, case: CaseT) -> Job:
        return self._job_for(self.bench, case)

    def launches(self, case: CaseT, withheld: Withheld = "") -> Seen:
        job = self.job(case)
        if withheld and case in self._seconds:
            seconds = WITHHELD_STRETCH * self._seconds[case] + WITHHELD_SECONDS
            job = replace(job, limits=job.limits.model_copy(update={"seconds": seconds}), grace=0)
        seen = self._launches(replace(job, env={**job.env, "WITHHOLD": withheld}), case)
        self._seconds.setdefault(case, seen.outcome.counted)
        return seen

    @abstractmethod
    def name_of(self, *tools: Tool) -> str: ...

    @abstractmethod
    def hazards(self, tool: Tool, case: CaseT) -> Seen: ...

    @abstractmethod
    def counts(self, case: CaseT) -> KernelReport: ...

    def host_errors(self, cases: Sequence[CaseT]) -> Ruling | None:
        """Memory errors in host code, or None if it cannot look for them."""
        return None

    def prove_withholding(self) -> None:
        """Raises MissingToolError if a launch could go unseen."""
        return

    @abstractmethod
    def _launches(self, job: Job, case: CaseT) -> Seen: ...
