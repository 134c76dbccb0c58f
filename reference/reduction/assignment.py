"""The CUDA maximum, minimum and median."""

import re

from grader.api import (
    BriefCupyFunction,
    CommandAssignment,
    Files,
    FunctionTask,
    Nvcc,
    arrays,
    deliverables,
    kernel_rules,
)
from reference.reduction import cases
from reference.reduction.cases import ReductionCase
from reference.reduction.task import ReductionTask, SummarizeTask

KERNELS = ("kernels.cuh", "shortlist.cuh")


class Reduction(CommandAssignment[ReductionCase]):
    name = "reduction"
    platform = "cuda"
    is_proven = True
    task = ReductionTask()
    python_task = SummarizeTask()
    case_type = ReductionCase
    checks = cases.CHECKS
    smaller = staticmethod(cases.smaller)
    rules = (
        kernel_rules.GPU_WORK.reworded(
            advice="At least one of the three answers must be computed by a kernel, from the "
            "numbers."
        ),
        kernel_rules.MEMORY_ERRORS,
        kernel_rules.DATA_RACES,
        kernel_rules.PRINTED_TIMES,
        *kernel_rules.ADVICE,
    )
    deliverables = (deliverables.makefile, deliverables.readme, deliverables.no_data_files)
    stems = ("reduction",)
    signs = re.compile(rb"\b__global__\b|\bthrust::|\bdef\s+summarize\b")
    reference_folders = {"native": "native", "python": "python"}
    small_size = 480

    def method(self, program: str) -> Nvcc:
        return Nvcc(self.name, signs=[re.compile(rb"[Mm]edian|MEDIAN")])

    def interpreted(
        self, task: FunctionTask[ReductionCase], files: Files, source: str
    ) -> BriefCupyFunction[ReductionCase]:
        return BriefCupyFunction(task, files, source)

    def reference(self, language: str = "native") -> Files:
        """Add the native reference's kernels, which the Python reference launches too."""
        native = super().reference()
        return {**super().reference(language), **{name: native[name] for name in KERNELS}}

    def timed_part(self, benchmark: str) -> str | None:
        return "computation" if benchmark.startswith("computation") else None

    def size_problem(self, size: int, cores: int) -> str | None:
        return f"size must be at most {arrays.MAX_SIZE}" if size > arrays.MAX_SIZE else None


ASSIGNMENT = Reduction()
