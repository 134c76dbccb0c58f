"""Judging whether a compiled hand-in's threads share its work, from the steps that each takes.

Where the work is known to be a walk over arrays, a step is a number of cache lines touched, which
a thread that waits in a loop does not add to. Otherwise it is a number of basic blocks run.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Generic, NamedTuple

from grader.model.results import Place
from grader.platforms import sanitizers
from grader.platforms.bench import Bench
from grader.platforms.endings import no_answer, stopped
from grader.platforms.function import Request
from grader.platforms.openmp.instrumented import InstrumentedBuilds
from grader.platforms.openmp.program import ThreadProgram
from grader.platforms.openmp.thread_rules import THREADS
from grader.platforms.openmp.tiled import TiledTask
from grader.platforms.places import Frame, distinct, frames_at, innermost
from grader.platforms.program import CaseT
from grader.platforms.protocol import REQUEST, write_request
from grader.platforms.rule import InconclusiveError, Ruling
from grader.platforms.steps import ENOUGH_BLOCKS, NOTES, Addresses, Steps, read_steps
from grader.platforms.task import Samples
from grader.sandbox import Job

CACHE_LINE, STEPS_PER_PASS = 64, 128
NAP_MICROSECONDS, LONG_NAP_MICROSECONDS = 100, 2000
# Eight threads that work side by side overlap in 7 of 8 steps, and in turn in 7 of 128.
LEAST_OVERLAP = 0.1
# The limit on the work of many threads over that of two. Eight that repeat it all give 4.
MOST_GROWTH = 2.5
PASSIVE = {"OMP_WAIT_POLICY": "passive"}
UNSEEN = "Its work is done where the grader cannot see it."


class Sighting(NamedTuple):
    steps: Steps
    seen: str
    """The input that was watched, in words."""
    threads: int
    executable: bytes


class Sharing(Generic[CaseT]):
    def __init__(
        self,
        bench: Bench,
        program: ThreadProgram[CaseT],
        builds: InstrumentedBuilds,
        samples: Samples[CaseT],
    ) -> None:
        self._bench, self._program, self._builds, self._samples = bench, program, builds, samples
        self._patient = bench.with_patience(2 * sanitizers.SLOWDOWN)

    def judge(self, cases: Sequence[CaseT]) -> Ruling:
        if isinstance(self._program.task, TiledTask):
            return self._judge_walks(self._program.task)
        return self._judge_blocks(cases)

    @cached_property
    def walks(self) -> tuple[int, Sighting]:
        """A program may stay serial on small inputs, so only the timed size counts against it."""
        task = self._program.task
        assert isinstance(task, TiledTask)
        assert task.watched_sizes
        small, _, large = task.watched_sizes
        for size, nap in ((small, NAP_MICROSECONDS), (large, LONG_NAP_MICROSECONDS)):
            sighting = self._watch_walks(task, size, THREADS, nap)
            if sighting.steps.work < STEPS_PER_PASS / 2:
                raise InconclusiveError(UNSEEN)
            if sighting.steps.overlap >= LEAST_OVERLAP:
                break
        return size, sighting

    def passes(self, size: int) -> float:
        """Count how many times the program walks over an array of this size."""
        task, (known, sighting) = self._program.task, self.walks
        assert isinstance(task, TiledTask)
        sighting = sighting if size == known else self._watch_walks(task, size, THREADS, 0)
        return sighting.steps.work / STEPS_PER_PASS

    def watch_call(self, request: Request, seen: str, lines: int, nap: int) -> Sighting:
        """Run a call under watch.cpp. If `lines` is 0, it notes where the function first prints."""
        executable = self._builds.watching_memory
        files = {"program": executable, REQUEST: write_request(request.commands)}
        limits = self._bench.run_limits(sanitizers.SLOWDOWN * (1 + request.extra_time))
        env = {"PARGRADE_STEP": str(lines), "PARGRADE_NAP": str(nap)}
        return self._sighting(
            Job(["./program"], limits, files), request.workers, env, seen, executable
        )

    def frames(
        self, sighting: Sighting, stacks: Sequence[Addresses]
    ) -> dict[Addresses, list[Frame]]:
        returns = {address for stack in stacks for address in stack}
        at = frames_at(self._bench, sighting.executable, returns)
        return {
            stack: [frame for address in stack for frame in at.get(address, [])]
            for stack in dict.fromkeys(stacks)
        }

    def commonest(self, sighting: Sighting, stacks: Sequence[Addresses]) -> list[Place]:
        """The line of the hand-in at which most of them stand."""
        frames = self.frames(sighting, stacks)
        places = {stack: innermost(self._program.files, each) for stack, each in frames.items()}
        tally = Counter(filter(None, (places[stack] for stack in stacks)))
        return distinct([place for place, _ in tally.most_common(1)])

    def _judge_walks(self, task: TiledTask[CaseT]) -> Ruling:
        size, sighting = self.walks
        passes = sighting.steps.work / STEPS_PER_PASS
        if (ruling := self._ruling(sighting)).accuses or passes <= THREADS - 0.5:
            return ruling
        of_two = self._watch_walks(task, size, 2, NAP_MICROSECONDS).steps.work / STEPS_PER_PASS
        if not passes > MOST_GROWTH * of_two > 0:
            return ruling
        evidence = (
            f"On {sighting.seen} with {THREADS} threads it walks the array {passes:.0f} times, and "
            f"with 2 threads {of_two:.0f} times: each thread repeats the whole job."
        )
        return Ruling(evidence, "not_parallel", self.commonest(sighting, sighting.steps.stacks))

    def _judge_blocks(self, passed: Sequence[CaseT]) -> Ruling:
        """Judge on an input that the program gets right. Confirm a violation on the large input."""
        task, watched = self._program.task, self._program.task.watched_cases(self._samples)
        usual = max(passed, key=lambda case: case.complexity, default=watched.usual)
        case = task.on_workers(usual, THREADS)
        sighting = self._count_blocks(case)
        if sighting.steps.overlap < LEAST_OVERLAP or sighting.steps.work < ENOUGH_BLOCKS:
            case = task.on_workers(max(usual, watched.large, key=lambda c: c.complexity), THREADS)
            try:
                sighting = self._count_blocks(case)
            except InconclusiveError as error:
                ruling = self._ruling(sighting)
                return ruling.doubted(f"But: {error.ruling.evidence}") if ruling.accuses else ruling
        ruling = self._ruling(sighting)
        if ruling.accuses:
            little = sighting.steps.work < ENOUGH_BLOCKS / 10
            return (
                ruling.doubted("But little of its work is in its own code.") if little else ruling
            )
        pair = task.on_workers(task.on_workers(case, 1), 2)
        if sighting.steps.work < ENOUGH_BLOCKS or task.workers(pair) != 2:
            return ruling
        growth = sighting.steps.work / max(1, self._count_blocks(pair).steps.work)
        if growth < MOST_GROWTH:
            return ruling
        evidence = (
            f"On {sighting.seen}, {sighting.threads} threads run {growth:.1f}x the "
            "instructions that 2 do."
        )
        places = self.commonest(sighting, sighting.steps.stacks[::-1][:STEPS_PER_PASS])
        return Ruling(evidence, "not_parallel", places).doubted(
            "Each thread may be repeating the whole job, or waiting in a loop."
        )

    def _ruling(self, sighting: Sighting) -> Ruling:
        steps, threads = sighting.steps, sighting.threads
        seen = f"On {sighting.seen} with {threads} threads"
        if steps.overlap < LEAST_OVERLAP:
            how = "they work one after another, never side by side"
            if steps.busiest_share > 0.5:
                how = f"one of them does {steps.busiest_share:.0%} of the work"
            # Later steps are longer, so the last few hundred stand for most of the work.
            stacks = steps.stacks[-4 * STEPS_PER_PASS :]
            return Ruling(f"{seen}, {how}.", "not_parallel", self.commonest(sighting, stacks))
        evidence = (
            f"{seen}, {steps.workers} work side by side, and the busiest does "
            f"{steps.busiest_share:.0%} of the work."
        )
        own_count = (
            f"With OMP_NUM_THREADS={threads}, {steps.workers} threads did the work: it seems "
            "to set its own thread count.\nIt still gets only the cores that it is given."
        )
        # A thread that only starts the others is no sign of that.
        fits = steps.workers == threads or not isinstance(self._program.task, TiledTask)
        return Ruling(evidence, notes=[own_count] * (not fits))

    def _watch_walks(self, task: TiledTask[CaseT], size: int, threads: int, nap: int) -> Sighting:
        held = sum(each.size * each.pool.itemsize for each in task.watched_input(size))
        lines = held // CACHE_LINE // STEPS_PER_PASS
        return self.watch_call(task.watching(size, threads), task.size_in_words(size), lines, nap)

    def _count_blocks(self, case: CaseT) -> Sighting:
        task, executable = self._program.task, self._builds.counting_blocks
        job, env = self._program.job(self._patient, case, executable), {"PARGRADE_NAP": "1"}
        return self._sighting(job, task.workers(case), env, task.in_words(case), executable)

    def _sighting(
        self, job: Job, threads: int, env: Mapping[str, str], seen: str, executable: bytes
    ) -> Sighting:
        job = self._program.launch(
            self._bench, replace(job, collect=[NOTES]), threads, {**PASSIVE, **env}
        )
        if not (outcome := self._bench.sandbox.run(job)).ok:
            why = stopped(outcome) or no_answer(outcome, "result")
            raise InconclusiveError(
                f"It could not be watched on {seen} with {threads} threads.", why
            )
        return Sighting(read_steps(b"".join(outcome.files.values())), seen, threads, executable)
