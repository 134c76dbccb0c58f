"""Running a program in the emulator."""

from dataclasses import dataclass, field, replace
from math import inf

from grader.platforms.bench import Bench
from grader.platforms.cuda import emulator
from grader.platforms.cuda.kernel_reports import Seen
from grader.platforms.program import Case, size_of
from grader.sandbox import Job
from grader.util.seeds import derive

# The budget of instructions is never less than that for this many numbers.
LEAST_NUMBERS = 4000
# Judging the rules needs only this smaller input.
NUMBERS_WHEN_WATCHED = 1200
TOO_LONG = "too long"


@dataclass
class EmulatedRuns:
    """The emulated runs of one program. Once a size takes too long, no larger one is tried."""

    is_watched: bool = False
    searched: dict[Case, Seen] = field(default_factory=dict)
    """The first run of each case that was searched for races, without its files."""
    built: bytes | None = None
    """On a machine with a GPU: the program as it is built for the emulator."""
    unoptimised: bytes | None = None
    """On such a machine: the program as it is built for the GPU, with ptxas's optimiser off."""
    _too_long: tuple[float, Seen] | None = None

    def run(
        self, bench: Bench, job: Job, case: Case | None, analysis: emulator.Analysis = ""
    ) -> Seen:
        size = size_of(case) if case else 0
        least, seen = self._too_long or (inf, None)
        if seen and size >= least:
            return seen
        assert bench.emulation is not None
        numbers = NUMBERS_WHEN_WATCHED if self.is_watched else max(size, LEAST_NUMBERS)
        budget = numbers * bench.emulation.instructions_per_number
        # The case decides how the threads interleave, so that its command repeats a race.
        seed = derive(bench.attempt, case.model_dump_json()) if case else 0
        job = replace(job, env={**job.env, "EMULATOR_SEED": str(seed)})
        seen = emulator.run(bench.sandbox, job, bench.limits.build, budget, analysis)
        if TOO_LONG in (seen.report.stop or ""):
            self._too_long = size, Seen(seen.outcome, replace(seen.report, hazards=[]))
        if case and analysis == "races":
            self.searched.setdefault(case, Seen(replace(seen.outcome, files={}), seen.report))
        return seen
