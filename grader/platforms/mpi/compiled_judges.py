"""The MPI rules that need an instrumented build of a program in C or C++."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from grader.model.results import Failure, Place
from grader.platforms import sanitizers
from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import build_own, own_files
from grader.platforms.clocks import read_numbers
from grader.platforms.endings import no_answer
from grader.platforms.mpi.launching import stopped
from grader.platforms.mpi.program import MpiProgram
from grader.platforms.mpi.rank_judges import MOST_GROWTH, MOST_SHARE, RankJudges
from grader.platforms.mpi.rank_rules import RANKS
from grader.platforms.mpi.traffic import CallSite
from grader.platforms.places import distinct, frames_at, innermost
from grader.platforms.program import CaseT, size_of
from grader.platforms.rule import InconclusiveError, Judges, Ruling
from grader.platforms.steps import COUNTING_BLOCKS, ENOUGH_BLOCKS, NOTES, block_counter, read_steps
from grader.platforms.task import Samples
from grader.sandbox import Outcome

COUNTING_STORES = (
    "-O1 -no-pie -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0 "
    "--param=asan-instrument-reads=0 --param=asan-stack=0 --param=asan-globals=0"
)
POLLING = re.compile(rb"MPI_(Test|Iprobe|Improbe)")


class Stores(NamedTuple):
    """The writes to memory of one rank, as stores.c reports them."""

    number: float
    sweep_bytes: float
    address: float


class CompiledJudges(RankJudges[CaseT]):
    """The judges of the MPI rules for C and C++, which add memory errors to `RankJudges`.

    Parameters:
        bench, program, samples: The sandbox, the built `MpiProgram`, and the course's inputs.
        name: What the messages call the program. The default is "It".

    Example:
        def judges(self, bench, program, built, samples):
            return CompiledJudges(bench, built[program], samples).judges()
    """

    def __init__(
        self, bench: Bench, program: MpiProgram[CaseT], samples: Samples[CaseT], name: str = "It"
    ) -> None:
        super().__init__(bench, program, samples, name)
        self.program, self._patient = program, bench.with_patience(sanitizers.SLOWDOWN)

    def judges(self) -> Judges:
        return {**super().judges(), sanitizers.MEMORY_ERRORS.name: self.memory_errors}

    def shared_work(self, passed: Sequence[CaseT]) -> Ruling:
        if self.task.watched_sizes:
            return super().shared_work(passed)
        usual = max(passed, key=lambda case: case.complexity, default=self.cases.usual)
        ruling, blocks = self._by_blocks(usual)
        if ruling.accuses or blocks < ENOUGH_BLOCKS:
            try:
                ruling, blocks = self._by_blocks(
                    max(usual, self.cases.large, key=lambda c: c.complexity)
                )
            except InconclusiveError as error:
                return ruling.doubted(f"But: {error.ruling.evidence}") if ruling.accuses else ruling
        if ruling.accuses and blocks < ENOUGH_BLOCKS / 10:
            return ruling.doubted("But little of its work is in its own code.")
        if ruling.accuses and POLLING.search(self.program.executable.content):
            return ruling.doubted("But a rank may be waiting in a loop.")
        return ruling

    def memory_errors(self, cases: Sequence[CaseT]) -> Ruling:
        def run(case: CaseT) -> Outcome:
            return self._run(case, self._sanitized, sanitizers.LOGS, sanitizers.ENVIRONMENT)

        return sanitizers.memory_errors(self.bench, self.program.files, cases, run)

    def _stores(self, size: int, ranks: int) -> list[Stores]:
        case = self.task.watched_case(size, ranks)
        outcome = self._run(case, self._counting, "stores.*", {})
        reports = [read_numbers(content) for content in outcome.files.values()]
        if [len(report) for report in reports] != [len(Stores._fields)] * ranks:
            what = f"Its stores could not be counted at {case.describe()}."
            raise InconclusiveError(what, stopped(outcome) or no_answer(outcome, "count of stores"))
        return [Stores(*report) for report in reports]

    def longest_sweep(self, size: int) -> Stores:
        """Run two ranks, and return the one that walks furthest through an array in one go."""
        return max(self._stores(size, 2), key=lambda each: each.sweep_bytes)

    def place_of(self, stores: Stores) -> list[Place]:
        """Return the source line that accounts for most of the walking through arrays."""
        return self._lines(self._counting, [int(stores.address)])

    def instrumented(self, options: str, linked: bytes | None = None) -> bytes:
        if isinstance(
            built := self.program.executable.variant(self.bench, options, linked), Failure
        ):
            raise InconclusiveError("An instrumented build fails.", built)
        return built

    def _by_blocks(self, case: CaseT) -> tuple[Ruling, int]:
        """Judge by the basic blocks that each rank runs. Also return the busiest rank's count."""
        each = self._blocks(self.task.on_workers(case, RANKS))
        seen, busiest = f"At {self.task.in_words(case)} on {len(each)} ranks", max(each)
        share = busiest / (sum(each) or 1)
        evidence = f"{seen}, the busiest does {share:.0%} of the work."
        if share > MOST_SHARE or not busiest:
            return Ruling(evidence, "not_parallel"), busiest
        try:
            (alone,) = self._blocks(self.task.on_workers(case, 1))
        except InconclusiveError:
            return Ruling(evidence), busiest  # one rank has an edge check of its own
        if min(each) > MOST_SHARE * alone > ENOUGH_BLOCKS / 100:
            evidence = (
                f"{seen}, each runs at least {min(each) / alone:.0%} of the instructions that a "
                "single rank needs: each repeats the whole job."
            )
            return Ruling(evidence, "not_parallel"), busiest
        return Ruling(evidence), busiest

    def _blocks(self, case: CaseT) -> list[int]:
        outcome = self._run(case, self._counting_blocks, NOTES, {})
        if not outcome.ok or len(outcome.files) != self.task.workers(case):
            why = stopped(outcome) or no_answer(outcome, "report from every rank")
            raise InconclusiveError(f"It could not be watched at {case.describe()}.", why)
        return [read_steps(notes).work for notes in outcome.files.values()]

    def _run(self, case: CaseT, variant: bytes, collect: str, env: Mapping[str, str]) -> Outcome:
        job = replace(self.program.job(self._patient, case, variant), collect=[collect])
        return self.program.run(self.bench, case, job, env)

    @cached_property
    def _counting_blocks(self) -> bytes:
        return self.instrumented(" ".join(COUNTING_BLOCKS), block_counter(self.bench))

    def _repeated_work(self, seen: str, growth: float) -> Ruling | None:
        """Count stores, since ranks that only wait for memory also use more processor time."""
        size = size_of(self.cases.large)
        many, one = (sum(each.number for each in self._stores(size, r)) for r in (RANKS, 1))
        if many < MOST_GROWTH * max(1, one):
            return None
        evidence = (
            f"{seen} it makes {many:,.0f} stores, and on one {one:,.0f}: each rank repeats the "
            "whole job."
        )
        return Ruling(evidence, "not_parallel")

    def _places(self, sites: Sequence[CallSite]) -> list[Place]:
        return self._lines(self.program.executable.content, [site.address for site in sites])

    def _lines(self, executable: bytes, addresses: Sequence[int]) -> list[Place]:
        frames = frames_at(self.bench, executable, addresses)
        return distinct([innermost(self.program.files, frames.get(at, [])) for at in addresses])

    @cached_property
    def _sanitized(self) -> bytes:
        built = self.instrumented(" ".join([*sanitizers.OPTIONS, *sanitizers.MEMORY_OPTIONS]))
        if b"__asan_init" not in built:
            raise InconclusiveError("Its makefile uses a compiler that ignores our options.")
        return built

    @cached_property
    def _counting(self) -> bytes:
        files = own_files(__package__, "stores.c")
        hooks = build_own(self.bench, ["gcc", "-O2", "-c", *files], files)
        return self.instrumented(COUNTING_STORES, hooks)
