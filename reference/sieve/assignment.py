"""The MPI prime sieve, in three versions."""

import re
from collections.abc import Mapping

from grader.api import (
    MEMORY_ERRORS,
    Bench,
    CommandAssignment,
    Executable,
    Files,
    FunctionTask,
    Judges,
    Program,
    RankJudges,
    Samples,
    Target,
    deliverables,
    rank_rules,
)
from reference.sieve import cases, judges
from reference.sieve.cases import INT_LIMIT, MOST_RANKS, VERSIONS, SieveCase
from reference.sieve.task import SieveFunction, SieveTask, highest_timed_n
from reference.sieve.timing import CompiledSieve, PythonSieve

DEBUG_SWITCHES = {rb"(?m)^debug *:": "debug", rb"(?m)^if(def|n?eq)\b.{0,9}DEBUG": "DEBUG=1"}
# This matches the count's line in a printf or a stream, but not in a usage message.
COUNT_WORDING = re.compile(rb"(%'?\w{1,5}|\0) primes? (are )?less than or equal", re.IGNORECASE)
RULES_OF_ALL = (
    rank_rules.SHARED_WORK.reworded(
        advice="Each rank should sieve its own block of the numbers, and no other."
    ),
    rank_rules.COMMUNICATION.reworded(
        advice="Let every rank find the primes up to the square root of n by itself. Then one "
        "reduction of the counts is all that must be sent."
    ),
    judges.PERF_BUILD,
    judges.TIME_LINE,
    MEMORY_ERRORS,
)
RULES_OF_ONE = {"sieve1": (), "sieve2": (judges.TILING,), "sieve3": (judges.MEMORY,)}


class Sieve(CommandAssignment[SieveCase]):
    name = "sieve"
    platform = "mpi"
    is_proven = True
    task = SieveTask()
    python_task = SieveFunction()
    case_type = SieveCase
    checks = cases.CHECKS
    smaller = staticmethod(cases.smaller)
    rules = tuple(rule.of(name) for name in VERSIONS for rule in RULES_OF_ALL + RULES_OF_ONE[name])
    deliverables = (
        deliverables.makefile,
        deliverables.readme,
        deliverables.job_scripts,
        deliverables.report,
        deliverables.no_data_files,
    )
    programs = stems = VERSIONS
    signs = re.compile(rb"primes\s+(are\s+)?less\s+than|\bcount_primes\s*\(")
    reference_folders = {"native": "native", "python": "python"}
    due_later = ("report",)
    small_size = 100_000

    def method(self, program: str) -> Target:
        silent = f"It builds a {program} that cannot print the count. Is -DDEBUG missing?"
        return Target(program, ["-DDEBUG"], DEBUG_SWITCHES, COUNT_WORDING, silent)

    def compiled(self, program: str, files: Files, built: Executable) -> CompiledSieve:
        return CompiledSieve(self.task, program, files, built)

    def interpreted(self, task: FunctionTask[SieveCase], files: Files, source: str) -> PythonSieve:
        return PythonSieve(task, files, source, pool=MOST_RANKS)

    def judges(
        self,
        bench: Bench,
        program: str,
        built: Mapping[str, Program[SieveCase]],
        samples: Samples[SieveCase],
    ) -> Judges:
        def judges_of(name: str) -> RankJudges[SieveCase]:
            if isinstance(sieve := built[name], CompiledSieve):
                return judges.CompiledSieveJudges(bench, sieve, samples, name)
            assert isinstance(sieve, PythonSieve)
            return RankJudges(bench, sieve, samples, name)

        own, sieve2 = judges_of(program), judges_of("sieve2") if "sieve2" in built else None
        return {**own.judges(), judges.MEMORY.name: lambda _: judges.memory(own, sieve2)}

    def starter(self) -> Files:
        source = self.baseline()["starter.c"]
        return {**super().starter(), **{f"{version}.c": source for version in VERSIONS}}

    def timed_program(self, benchmark: str) -> str | None:
        version = benchmark.split("-")[0]
        return version if version in VERSIONS else None

    def reference_gain(self, benchmark: str, language: str) -> float:
        return 1.75 if self.timed_program(benchmark) == "sieve3" else 1

    def size_problem(self, size: int, cores: int) -> str | None:
        if size < 1000:
            return "size must be at least 1000"
        if highest_timed_n(size) * cores >= INT_LIMIT:
            return "1.1 x size x cores must stay below 2^31, where textbook arithmetic overflows"
        return None


ASSIGNMENT = Sieve()
