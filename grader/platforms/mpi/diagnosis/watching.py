"""Building and running a hand-in with the library that takes notes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import (
    OURS,
    SHARED_LIBRARY,
    build_own,
    own_file,
    own_files,
    preloading,
)
from grader.platforms.building.running import Executable
from grader.platforms.compiled import Compiled
from grader.platforms.mpi.diagnosis.notes import NOTES, Rank, read_ranks
from grader.platforms.places import WITH_LINES
from grader.platforms.program import CaseT

LIBRARY = f"{OURS}/notes.so"
SOURCES = ("calls.c", "notes.c", "stops.c", "types.c")
# At -O1 each call keeps a return address of its own.
TELLING_TYPES = ("-O1", *WITH_LINES, "-w", "-include", "pargrade/buffers.h")
# For starting the ranks, and for asking them where they are.
SPARE_SECONDS = 3.0


class Run(NamedTuple):
    verdict: Failure | None
    ranks: list[Rank]


@dataclass(frozen=True)
class Watcher(Generic[CaseT]):
    bench: Bench
    program: Compiled[CaseT]
    case: CaseT
    executable: bytes
    may_hang: bool

    def run(self, env: Mapping[str, str] | None = None) -> Run:
        bench, program, case = self.bench, self.program, self.case
        job, env = program.job(bench, case, self.executable), preloading(LIBRARY, env)
        if self.may_hang:
            env["PARGRADE_SECONDS"] = f"{job.limits.seconds:.2f}"
        limits = job.limits.model_copy(update={"seconds": job.limits.seconds + SPARE_SECONDS})
        files, collect = {**job.files, LIBRARY: _library(bench)}, [*job.collect, NOTES]
        job = replace(job, limits=limits, files=files, collect=collect)
        outcome = program.run(bench, case, job, env)
        ranks = read_ranks(outcome.files, program.task.workers(case))
        return Run(program.verdict(outcome, case), ranks)


def telling_types(bench: Bench, built: Executable) -> bytes:
    """Build the program with buffers.h, or return it as it is if those macros do not compile."""
    names = ("buffers.h", "signs.h")
    headers = {f"{OURS}/include/pargrade/{name}": own_file(__package__, name) for name in names}
    with_headers = replace(built, piece=built.piece.with_files(headers))
    variant = with_headers.variant(bench, " ".join(TELLING_TYPES))
    return built.content if isinstance(variant, Failure) else variant


def _library(bench: Bench) -> bytes:
    files = own_files(__package__, *SOURCES, "notes.h", "signs.h")
    sources = (f"{OURS}/{name}" for name in SOURCES)
    return build_own(bench, ["mpicc", *SHARED_LIBRARY, "-O0", "-pthread", *sources], files)
