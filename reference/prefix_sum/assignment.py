"""The OpenMP prefix sum."""

import re
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from grader.api import (
    MEMORY_ERRORS,
    Adapt,
    Bench,
    Executable,
    Failure,
    Files,
    FunctionAssignment,
    Judges,
    Program,
    Rule,
    Ruling,
    Samples,
    ThreadFunction,
    ThreadJudges,
    deliverables,
    thread_rules,
)
from reference.prefix_sum import cases
from reference.prefix_sum.cases import ScanCase
from reference.prefix_sum.task import ScanTask
from reference.prefix_sum.timed_input import BLOCK

SIGNATURE = "`void prefix_sum(std::vector<T>& data)` for an integer or floating-point T"
ADAPTER = Path(__file__).with_name("adapter.cpp")
# The adapter leaves this in the executable.
MARKER = re.compile(rb"pargrade-element:(\w+):([a-z ]+)\0")
LIBRARY_SCAN = re.compile(r"/(parallel|pstl|tbb)/[^/]*(partial_sum|scan|backend)")
# A flat scan walks the array two or three times, and a tree about twelve, at any size. In log
# steps, an array 16 times as large takes four more rounds, each of at least one walk.
MOST_PASSES, SMALLER, LEAST_GROWTH = 15, 16, 3
FLAT_ALGORITHM = Rule(
    "flat-algorithm",
    "the scan is flat, and its own",
    "Write the handout's three steps: scan the partitions, scan their totals, add them.",
)


class PrefixSum(FunctionAssignment):
    """Students choose the element type, so it has an adapter and a task of its own."""

    name = "prefix-sum"
    platform = "openmp"
    python = is_proven = True
    task = ScanTask(np.dtype(np.int32), "int32")
    case_type = ScanCase
    checks = cases.CHECKS
    smaller = staticmethod(cases.smaller)
    rules = (
        thread_rules.SHARED_WORK.reworded(
            advice="Each thread should scan its own partition while the others scan theirs. Only "
            "the partitions' totals are scanned serially."
        ),
        FLAT_ALGORITHM,
        thread_rules.DATA_RACES,
        MEMORY_ERRORS,
        thread_rules.WARNINGS,
        thread_rules.STRAY_PRINTING.reworded(
            "prefix_sum prints nothing",
            "Only main prints: the time, the size and the number of threads.",
        ),
    )
    deliverables = (deliverables.screenshot, deliverables.plot, deliverables.no_data_files)
    stems = ("prefix_sum",)
    also_public = (ADAPTER.name,)
    reference_folders = {"native": "native", "python": "python"}
    small_size = BLOCK

    def method(self, program: str) -> Adapt:
        toolset, adapter = self.runs_on.toolset, ADAPTER.read_bytes()
        return Adapt(toolset, self.function, adapter, SIGNATURE, in_c_too=False, sign=MARKER)

    def compiled(
        self, program: str, files: Files, built: Executable
    ) -> Program[ScanCase] | Failure:
        marker = MARKER.search(built.content)
        assert marker
        task = ScanTask(np.dtype(marker[1].decode()), marker[2].decode())
        return self.runs_on.function(task, files, built)

    def judges(
        self,
        bench: Bench,
        program: str,
        built: Mapping[str, Program[ScanCase]],
        samples: Samples[ScanCase],
    ) -> Judges:
        if not isinstance(scan := built[program], ThreadFunction):
            return super().judges(bench, program, built, samples)
        threads = ThreadJudges(bench, scan, samples)
        return {**threads.judges(), FLAT_ALGORITHM.name: lambda _: _flat_algorithm(threads)}

    def matched(self, yardstick: Files, program: Program[ScanCase]) -> Files:
        """Use the student's element type in the reference, since a wider one moves more memory."""
        if not (isinstance(program, ThreadFunction) and isinstance(program.task, ScanTask)):
            return yardstick
        element = f"#define ELEMENT {program.task.element_name}\n".encode()
        return {"prefix_sum.cpp": element + yardstick["prefix_sum.cpp"]}

    def reference_gain(self, benchmark: str, language: str) -> float:
        return 1.75 if language == "native" else 1

    def size_problem(self, size: int, cores: int) -> str | None:
        return f"size must be a multiple of {BLOCK}" if size % BLOCK else None


def _flat_algorithm(threads: ThreadJudges[ScanCase]) -> Ruling:
    sharing, (size, seen) = threads.sharing, threads.sharing.walks
    if stack := seen.steps.marks.get("scan"):
        evidence = "OpenMP's `scan` directive does the work."
        return Ruling(evidence, "library_scan", sharing.commonest(seen, [stack]), certain=False)
    within = [
        stack
        for stack, frames in sharing.frames(seen, seen.steps.stacks).items()
        if any(LIBRARY_SCAN.search(path) for path, _ in frames)
    ]
    if within:
        evidence = "A library's parallel scan does the work."
        return Ruling(evidence, "library_scan", sharing.commonest(seen, within), certain=False)
    passes = sharing.passes(size)
    walks = f"It walks over {size:,} elements {passes:.0f} times"
    if passes > MOST_PASSES and (fewer := sharing.passes(size // SMALLER)) <= passes - LEAST_GROWTH:
        evidence = (
            f"{walks}, and over {size // SMALLER:,} only {fewer:.0f} times. Its work grows as "
            "n log n, like that of a scan in log steps."
        )
        return Ruling(evidence, "log_step_scan", sharing.commonest(seen, seen.steps.stacks))
    return Ruling(f"{walks}. Neither `omp scan` nor a library's parallel scan ran.")


ASSIGNMENT = PrefixSum()
