"""Judging the rules of a compiled hand-in with threads, on instrumented builds of its source."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Generic

from grader.platforms import sanitizers
from grader.platforms.bench import Bench
from grader.platforms.openmp import hangs, thread_rules
from grader.platforms.openmp.instrumented import InstrumentedBuilds
from grader.platforms.openmp.program import ThreadFunction, ThreadProgram
from grader.platforms.openmp.sharing import PASSIVE, Sharing
from grader.platforms.openmp.stray_printing import first_print
from grader.platforms.openmp.tiled import TiledTask
from grader.platforms.places import is_warning
from grader.platforms.program import CaseT
from grader.platforms.protocol import Verb
from grader.platforms.rule import InconclusiveError, Judges, Ruling
from grader.platforms.task import Samples
from grader.sandbox import Outcome
from grader.util.text import counted

RACING_THREADS = 4
# Ways to order accesses that ThreadSanitizer, or Archer under gcc's calls, does not follow.
UNFOLLOWED = {
    b"__tsan_atomic_thread_fence": "flush",
    b"GOMP_task": "tasks",
    b"GOMP_doacross": "ordered depend",
    b"GOMP_single_copy": "copyprivate",
}


class ThreadJudges(Generic[CaseT]):
    """The judges of `thread_rules` and `MEMORY_ERRORS`, for a compiled hand-in with threads.

    Parameters:
        bench, program, samples: The sandbox, the built hand-in, and the course's inputs.

    Example:
        def judges(self, bench, program, built, samples):
            return ThreadJudges(bench, built[program], samples).judges()
    """

    def __init__(
        self, bench: Bench, program: ThreadProgram[CaseT], samples: Samples[CaseT]
    ) -> None:
        self._bench, self._program, self._task, self._samples = (
            bench,
            program,
            program.task,
            samples,
        )
        self._builds = InstrumentedBuilds(bench, program.executable)
        self._under_race_checker = cache(self._run_race_checked)
        self._under_memory_checker = cache(self._run_memory_checked)
        self.sharing = Sharing(bench, program, self._builds, samples)

    def judges(self) -> Judges:
        return {
            thread_rules.SHARED_WORK.name: self.sharing.judge,
            thread_rules.DATA_RACES.name: self.data_races,
            sanitizers.MEMORY_ERRORS.name: self.memory_errors,
            thread_rules.WARNINGS.name: lambda _: self.warnings(),
            thread_rules.STRAY_PRINTING.name: self.stray_printing,
        }

    def data_races(self, cases: Sequence[CaseT]) -> Ruling:
        objects, task = b"".join(self._builds.objects.values()), self._task
        if b"GOMP_loop_start" in objects and self._uses_scan_directive():
            raise InconclusiveError("The tool that finds races cannot run `omp scan`.")
        # Use a size with a remainder, above any cut-off below which the program stays serial.
        if task.watched_sizes:
            large = task.watched_case(task.watched_sizes.small + 2, RACING_THREADS)
        else:
            large = task.on_workers(task.watched_cases(self._samples).usual, RACING_THREADS)
        given, tried = [case for case in cases if task.workers(case) > 1], list[CaseT]()
        if uneven := self._uneven_barrier(given):
            return uneven

        def run(case: CaseT) -> Outcome:
            tried.append(case)
            return self._under_race_checker(case)

        # The large case comes last, so that it shows only what none of the others does.
        ruling = sanitizers.first_report(
            self._program.files, given, run, sanitizers.read_race, "ThreadSanitizer", last=[large]
        )
        if not ruling.accuses:
            return ruling
        if tried[-1] not in given:
            ruling = replace(self._uneven_barrier([large]) or ruling, is_elsewhere=True)
        unfollowed = [name for symbol, name in UNFOLLOWED.items() if symbol in objects]
        if unfollowed:
            return ruling.doubted(f"But it uses `{unfollowed[0]}`, which the tool may not follow.")
        return ruling

    def memory_errors(self, cases: Sequence[CaseT]) -> Ruling:
        files = self._program.files
        return sanitizers.memory_errors(self._bench, files, cases, self._under_memory_checker)

    def warnings(self) -> Ruling:
        found, names = self._program.warnings(), self._bench.building.counted_warnings
        if charged := [each for each in found if any(is_warning(each, name) for name in names)]:
            evidence = f"g++ -Wall gives {counted(len(charged), 'warning')}."
            return Ruling(evidence, "compiler_warning", charged)
        if found:
            evidence = f"g++ -Wall gives {counted(len(found), 'warning')}, but none that counts."
            return Ruling(evidence, places=found)
        return Ruling("g++ -Wall gives no warning.")

    def stray_printing(self, cases: Sequence[CaseT]) -> Ruling:
        ruling, case = first_print(self._task, self._printed, cases)
        if not (ruling.accuses and isinstance(self._program, ThreadFunction)):
            return ruling
        try:
            sighting = self.sharing.watch_call(self._program.request(case, Verb.WATCH), "it", 0, 0)
        except InconclusiveError:
            return ruling
        stack = sighting.steps.marks.get("print", ())
        return replace(ruling, places=self.sharing.commonest(sighting, [stack]))

    def _uneven_barrier(self, cases: Sequence[CaseT]) -> Ruling | None:
        """Find a barrier that only some threads reach.

        ThreadSanitizer would hang or misreport it.
        """
        program = self._program
        for case in cases:
            seen = program.watcher.watch_barriers(self._bench, program, case)
            if cause := hangs.uneven_barrier(program.files, seen):
                evidence = f"{cause.message} Seen on {case.describe()}."
                return Ruling(evidence, "data_race", cause.places, advice=hangs.EVERY_THREAD)
        return None

    def _uses_scan_directive(self) -> bool:
        if isinstance(self._task, TiledTask):
            return "scan" in self.sharing.walks[1].steps.marks
        return any(b"inscan" in source for source in self._program.files.values())

    def _printed(self, case: CaseT) -> str:
        outcome = self._program.run(self._bench, case, self._program.job(self._bench, case))
        return outcome.printed if outcome.ok else ""

    def _run_race_checked(self, case: CaseT) -> Outcome:
        env = self._builds.archer.environment
        return self._run_sanitized(self._builds.race_checked, case, env)

    def _run_memory_checked(self, case: CaseT) -> Outcome:
        return self._run_sanitized(self._builds.memory_checked, case, {})

    def _run_sanitized(self, executable: bytes, case: CaseT, env: Mapping[str, str]) -> Outcome:
        patient, env = (
            self._bench.with_patience(1 + sanitizers.SLOWDOWN),
            {**PASSIVE, **sanitizers.ENVIRONMENT, **env},
        )
        job = replace(self._program.job(patient, case, executable), collect=[sanitizers.LOGS])
        job = self._program.launch(self._bench, job, self._task.workers(case), env)
        return sanitizers.run_sanitized(self._bench, job)
