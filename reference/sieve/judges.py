"""The handout's own rules: two builds, a time line, tiles in sieve2 and odd numbers in sieve3."""

import re
from functools import cached_property

from grader.api import (
    CompiledJudges,
    Failure,
    InconclusiveError,
    Judges,
    RankJudges,
    Rule,
    Ruling,
    rank_rules,
    text,
)
from reference.sieve.cases import SieveCase
from reference.sieve.oracle import prime_count
from reference.sieve.output import mentions_time, read_counts, read_time
from reference.sieve.timing import WITHOUT_DEBUG

PERF_BUILD = Rule(
    "perf-build",
    "only DEBUG prints the count",
    "Put the printing between #ifdef DEBUG and #endif, and define DEBUG only in the makefile.",
)
TIME_LINE = Rule(
    "time-line",
    "it reports its time",
    "Print `Total elapsed time: <seconds>` on rank 0, as the starter does.",
)
TILING = Rule(
    "tiling",
    "it is tiled",
    "Swap the loops: take a tile that fits the cache, and mark it with every prime in turn.",
)
MEMORY = Rule(
    "memory",
    "it stores odd numbers only",
    "Let index i stand for the number 2i + 1, and allocate half as many entries.",
)

# The count here, 92,938, is unlikely to be printed as a block size or a time.
PRINTING_CASE = SieveCase(n=1_200_000, ranks=2)
# This matches the count's line in a printf or a stream, but not in a usage message.
COUNT_FORMAT = re.compile(rb"(%'?\w{1,5}|\0) primes? (are )?less than or equal", re.IGNORECASE)
WITHOUT_DEAD_CODE = f"{WITHOUT_DEBUG} -ffunction-sections -fdata-sections -Wl,--gc-sections"
SURELY_A_TILE_BYTES = 300_000
MOST_BYTES_PER_NUMBER, MOST_SHARE_OF_SIEVE2 = 0.65, 0.6


class CompiledSieveJudges(CompiledJudges[SieveCase]):
    def judges(self) -> Judges:
        return {
            **super().judges(),
            PERF_BUILD.name: lambda _: self.perf_build(),
            TIME_LINE.name: lambda _: self.time_line(),
            TILING.name: lambda _: self.tiling(),
        }

    def perf_build(self) -> Ruling:
        if isinstance(self._perf, Failure):
            evidence = f"Without DEBUG: {self._perf.message}"
            return Ruling(evidence, self._perf.reason, output=self._perf.output)
        printed = self._perf_printed
        count = f"{prime_count(PRINTING_CASE.n):,}".replace(",", "[,.'_ ]?")
        if read_counts(printed) or re.search(rf"(?<![\d.,]){count}(?![\d,])", printed):
            evidence = "Built without DEBUG, it still prints the count."
            return Ruling(evidence, "perf_prints", output=text.excerpt(printed, lines=4))
        if COUNT_FORMAT.search(self._perf) and COUNT_FORMAT.search(
            self.instrumented(WITHOUT_DEAD_CODE)
        ):
            evidence = (
                "Built without DEBUG it is silent, but still holds the code that prints the count, "
                "as if a run-time `if` decided."
            )
            return Ruling(evidence, "run_time_switch", certain=False)
        if stray := [line for line in printed.splitlines() if not mentions_time(line)]:
            evidence = (
                "Built without DEBUG, it prints no count. It should print none of this either."
            )
            return Ruling(evidence, output=text.excerpt("\n".join(stray), lines=4))
        return Ruling("Built without DEBUG, it prints no count.")

    def time_line(self) -> Ruling:
        printed = "" if isinstance(self._perf, Failure) else self._perf_printed
        if not read_time(printed):
            printed += "\n" + self._printed(self.program.executable.content)
        if time := read_time(printed):
            return Ruling(f"It prints a time of {time.text} at {PRINTING_CASE.describe()}.")
        evidence = "Neither build prints the starter's time line."
        ruling = Ruling(evidence, "missing_time", output=text.excerpt(printed, lines=4) or None)
        return ruling.doubted("It may use other words.") if mentions_time(printed) else ruling

    def tiling(self) -> Ruling:
        n = self.cases.usual.n
        usual = self.longest_sweep(n)
        evidence = f"Marking walks about {usual.sweep_bytes / 1000:,.0f} kB before it turns back"
        if usual.sweep_bytes > SURELY_A_TILE_BYTES:
            # Only for a tile does that stay the same as n grows.
            larger = self.longest_sweep(4 * n)
            if larger.sweep_bytes > 3 * usual.sweep_bytes:
                evidence += (
                    f" at n = {n:,}, and {larger.sweep_bytes / 1000:,.0f} kB at four times "
                    "that: each prime crosses the rank's whole block."
                )
                return Ruling(evidence, "untiled", self.place_of(larger))
        return Ruling(f"{evidence}.")

    def _printed(self, executable: bytes) -> str:
        outcome = self.program.run(
            self.bench, PRINTING_CASE, self.program.job(self.bench, PRINTING_CASE, executable)
        )
        if failure := self.program.stopped(outcome):
            raise InconclusiveError(f"It fails at {PRINTING_CASE.describe()}.", failure)
        return outcome.printed

    @cached_property
    def _perf(self) -> bytes | Failure:
        return self.program.executable.variant(self.bench, WITHOUT_DEBUG)

    @cached_property
    def _perf_printed(self) -> str:
        assert isinstance(self._perf, bytes)
        return self._printed(self._perf)


def memory(sieve3: RankJudges[SieveCase], sieve2: RankJudges[SieveCase] | None) -> Ruling:
    small, usual, large = (case.n for case in sieve3.cases)
    own = sieve3.bytes_per_element(small, usual, rank_rules.RANKS)
    if own > MOST_BYTES_PER_NUMBER:
        # Few ranks and large n, so that even a large tile has stopped growing.
        own = sieve3.bytes_per_element(large // 2, large, 2)
    evidence = f"Its peak memory grows by {own:.2f} bytes for each number up to n"
    if own <= MOST_BYTES_PER_NUMBER:
        return Ruling(f"{evidence}.")
    evidence += ", where odd numbers alone take 0.5"
    if sieve2 is None:
        return Ruling(f"{evidence}.", "too_much_memory").doubted("There is no sieve2 to compare.")
    before = sieve2.bytes_per_element(large // 2, large, 2)
    evidence += f" and its sieve2 takes {before:.2f}."
    return Ruling(evidence, "too_much_memory" if own > MOST_SHARE_OF_SIEVE2 * before else None)
