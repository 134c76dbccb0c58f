"""Judging the rules of a program with kernels, from what a watcher sees."""

import re
from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Generic

from grader.model.results import Failure
from grader.platforms.cuda import kernel_advice
from grader.platforms.cuda import kernel_rules as rules
from grader.platforms.cuda.cupy_function import CupyFunction
from grader.platforms.cuda.hazard_judges import HazardJudges, is_own
from grader.platforms.cuda.kernel_reports import KernelReport, Seen, short_name
from grader.platforms.cuda.printed_times import LABELS, read_times
from grader.platforms.cuda.program import CudaProgram
from grader.platforms.cuda.watcher import Watcher
from grader.platforms.program import CaseT, size_of
from grader.platforms.rule import InconclusiveError, Judges, Ruling, UnjudgedError
from grader.platforms.task import Samples
from grader.sandbox import Files, Outcome
from grader.util.text import excerpt, listed, one_line

TIME_NAMES = {
    "upload": "host-to-device copy",
    "download": "device-to-host copy",
    "computation": "computation",
    "overall": "overall",
}
SANITIZED_IN_PYTHON = (rules.MEMORY_ERRORS.name, rules.DATA_RACES.name)
PYTHON_RULES = (rules.GPU_WORK.name, *SANITIZED_IN_PYTHON, rules.OCCUPANCY.name)
FIGURES = re.compile(r"[-+\d.e\s]+")


class KernelJudges(Generic[CaseT]):
    def __init__(
        self,
        program: CudaProgram[CaseT] | CupyFunction[CaseT],
        watcher: Watcher[CaseT],
        samples: Samples[CaseT],
    ) -> None:
        self.files, self.watcher, self._program = program.files, watcher, program
        # The benchmark's input may be too large to emulate, so the default is the checks' sizes.
        cases, sized = samples.cases, program.task.watched_sizes
        watched = (
            program.task.watched_cases(samples)
            if sized
            else (cases[len(cases) // 4], cases[len(cases) // 2], cases[-1])
        )
        self._small, self._usual, self._large = watched
        stand_ins = [self._usual, self._small]
        self._hazards = HazardJudges(self.files, watcher, [*cases, *samples.edges], stand_ins)

    def judges(self) -> Judges:
        hazards, advice = self._hazards, self._advice
        return {
            rules.GPU_WORK.name: lambda _: self.gpu_work(),
            rules.MEMORY_ERRORS.name: hazards.memory_errors,
            rules.DATA_RACES.name: hazards.data_races,
            rules.PRINTED_TIMES.name: lambda _: self.printed_times(),
            rules.UNSET_MEMORY.name: hazards.unset_memory,
            rules.SYNCHRONISATION.name: hazards.synchronisation,
            rules.COALESCING.name: lambda _: advice(kernel_advice.coalescing),
            rules.BANK_CONFLICTS.name: lambda _: advice(kernel_advice.bank_conflicts),
            rules.DIVERGENCE.name: lambda _: advice(kernel_advice.divergence),
            rules.IDLE_THREADS.name: lambda _: advice(kernel_advice.idle_threads),
            rules.OCCUPANCY.name: lambda _: self.occupancy(),
        }

    def python_judges(self) -> Judges:
        """Each run costs seconds of compiling, so only kernels of its own are sanitized, once."""
        judges = self.judges()

        def if_own_kernels(name: str, cases: Sequence[CaseT]) -> Ruling:
            if any(map(self._is_own, self._plain[1].report.launches)):
                return judges[name](cases[:1])
            return Ruling("It has no kernel of its own.")

        sanitized = {name: partial(if_own_kernels, name) for name in SANITIZED_IN_PYTHON}
        return {name: sanitized.get(name, judges[name]) for name in PYTHON_RULES}

    def gpu_work(self) -> Ruling:
        """Run without the kernels: an answer that really comes from a kernel is then lost."""
        case, (outcome, report) = self._plain
        names = listed(list(dict.fromkeys(one_line(short_name(k)) for k in report.launches)), 4)
        idle, idle_report = self.watcher.launches(case, "kernels")
        seen = f"On {self._program.task.in_words(case)}"
        if idle_report.stop or self._depends(case, outcome, idle):
            widest = max(
                (each.blocks * each.threads for each in report.launches.values()), default=0
            )
            if widest == 1 and case == self._large and not self._program.task.watched_sizes:
                return Ruling(
                    f"{seen}, no launch has more than one thread: {names}.", "not_parallel"
                )
            if (
                report.unwatched
                or not self._program.task.has_data(case)
                or self._depends(case, outcome, self.watcher.launches(case, "data").outcome)
            ):
                return Ruling(f"{seen}, its answers change if its kernels do not run: {names}.")
            evidence = f"{seen}, its answers stay the same if no array is copied to the GPU."
            ruling = Ruling(evidence, "not_parallel")
            return ruling.doubted("Its kernels may just pass on what the CPU has computed.")
        self.watcher.prove_withholding()
        if names:
            how = f"its answers stay the same if its kernels do not run: {names}"
        elif refused := sorted(one_line(short_name(kernel)) for kernel in report.refused):
            how = f"its launch of {listed(refused, 4)} was refused"
        else:
            how = "it launches no kernel"
        ruling = Ruling(f"{seen}, {how}.", "not_parallel")
        if case != self._large:
            return ruling.doubted("But larger inputs could not be watched.")
        if FIGURES.sub("", idle.printed) != FIGURES.sub("", outcome.printed) or not idle.ok:
            return ruling.doubted(
                "But it reacts when kernels are off, so it may use a CPU fallback."
            )
        if self._program.verdict(outcome, case):
            return ruling.doubted("But they are wrong anyway.")
        if any(b"cuLaunch" in content for content in self.files.values()):
            return ruling.doubted("But it calls the driver itself, which cannot be watched.")
        return ruling

    def printed_times(self) -> Ruling:
        outcome = self._plain[1].outcome
        times = read_times(outcome.printed)
        if not (missing := [TIME_NAMES[part] for part in LABELS if part not in times]):
            return Ruling("It prints the times of both copies, of the computation and overall.")
        evidence = f"No {' time or '.join(missing)} time was found."
        ruling = Ruling(evidence, "missing_time", output=excerpt(outcome.printed))
        figures = set(re.findall(r"\d+\.\d+", outcome.printed))
        if sum(map(len, times.values())) >= len(LABELS) or len(figures) > len(LABELS):
            return ruling.doubted("It may stand under a label that was not understood.")
        return ruling

    def occupancy(self) -> Ruling:
        case, (_, report) = self._plain
        if self._largest.report.launches:  # even if it did not come to an end
            case, report = self._large, self._largest.report
        counts = vars(self).get("_counts", KernelReport())  # not worth a profile of its own
        return kernel_advice.occupancy(self.watcher.gpu, report, size_of(case), counts)

    def _advice(self, judge: Callable[[Files, KernelReport], Ruling]) -> Ruling:
        return judge(self.files, self._counts)

    @cached_property
    def _largest(self) -> Seen:
        return self.watcher.launches(self._large)

    @cached_property
    def _counts(self) -> KernelReport:
        if not any(map(self._is_own, self._plain[1].report.launches)):
            return KernelReport()
        return self.watcher.counts(self._usual)

    @cached_property
    def _plain(self) -> tuple[CaseT, Seen]:
        """Run the largest watched size on which the program gives answers."""
        for case in (self._large, self._usual, self._small):
            seen = self._largest if case == self._large else self.watcher.launches(case)
            failure = self._program.verdict(seen.outcome, case)
            if failure and seen.report.refused and case != self._small:
                continue  # a check has failed for that, and its kernels may work on fewer numbers
            if not seen.report.stop and (not failure or failure.got or failure.flagged):
                return case, seen
        if seen.report.stop:
            raise UnjudgedError(seen.report.stop)
        raise InconclusiveError("It gives no answers on the sizes that are watched.", failure)

    def _depends(self, case: CaseT, plain: Outcome, changed: Outcome) -> bool:
        before, after = (self._program.verdict(outcome, case) for outcome in (plain, changed))
        return _gist(before) != _gist(after)

    def _is_own(self, kernel: str) -> bool:
        return is_own(self.files, kernel)


def _gist(failure: Failure | None) -> tuple[str, str | None] | None:
    return (failure.reason, failure.got) if failure else None
