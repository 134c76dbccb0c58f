"""What the rules need of whatever watches a reduction: a real GPU's tools, or the emulator."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal, NamedTuple

from grader.assignments.base import Bench
from grader.assignments.reduction.cases import ReductionCase
from grader.course import Limits
from grader.kernel_reports import KernelReport, Withheld
from grader.sandbox import Files, Job, Outcome
from reference.warps import Gpu

DATA_FILE = "numbers.txt"
NUMBERS_PER_TIME_LIMIT = 100_000

Tool = Literal["memcheck", "racecheck", "synccheck", "initcheck"]


@dataclass(frozen=True)
class Command:
    """A program that takes a data file and a count, and prints the answers."""

    argv: Sequence[str]
    files: Files
    env: Mapping[str, str] = field(default_factory=dict)
    compile_seconds: float = 0.0

    def job(self, bench: Bench, case: ReductionCase) -> Job:
        argv = [*self.argv, DATA_FILE, str(case.size)]
        files = {**self.files, DATA_FILE: data_file(case)}
        return Job(argv, limits_for(bench, case.size), files, self.env, grace=self.compile_seconds)


class Seen(NamedTuple):
    outcome: Outcome
    report: KernelReport


class Watcher(ABC):
    gpu: Gpu

    @abstractmethod
    def name_of(self, tool: Tool) -> str: ...

    @abstractmethod
    def launches(self, case: ReductionCase, withheld: Withheld = "") -> Seen: ...

    @abstractmethod
    def hazards(self, tool: Tool, case: ReductionCase) -> Seen: ...

    @abstractmethod
    def counts(self, case: ReductionCase) -> KernelReport: ...

    def prove_withholding(self) -> None:
        """Raises MissingToolError if a launch could go unseen."""
        return


def limits_for(bench: Bench, size: int) -> Limits:
    return bench.run_limits(size / NUMBERS_PER_TIME_LIMIT)


@lru_cache(maxsize=32)
def data_file(case: ReductionCase) -> bytes:
    return case.listing().encode()
