"""Everything that an assignment needs to import from the grader.

Most assignments need only the first group of names in `__all__`. docs/new-assignment.md and
docs/program-assignments.md are the guides to them.

The other names are for an assignment that reads a program's output itself, or has its own rules or
timing. docs/custom-assignments.md explains them. Their examples leave out the imports, and an
example that takes `self` is a method of your assignment, task or program.
"""

from grader.assignments import arrays, deliverables
from grader.assignments.base import Check
from grader.assignments.command import CommandAssignment
from grader.assignments.functions.calls import Inputs
from grader.assignments.functions.comparing import Close
from grader.assignments.functions.kind import FunctionAssignment
from grader.assignments.functions.parameters import In, InOut, Out, Scalar, Size
from grader.assignments.runs import Run
from grader.model.results import Failure
from grader.platforms import audits, clocks, endings, printed
from grader.platforms.bench import Bench
from grader.platforms.building.running import Executable
from grader.platforms.cuda import kernel_rules
from grader.platforms.cuda.cupy_function import BriefCupyFunction
from grader.platforms.cuda.nvcc import Nvcc
from grader.platforms.driver.adapting import Adapt
from grader.platforms.function_task import FunctionTask, Results
from grader.platforms.mpi import rank_rules
from grader.platforms.mpi.compiled_judges import CompiledJudges
from grader.platforms.mpi.mpi4py_function import Mpi4pyFunction
from grader.platforms.mpi.program import MpiProgram
from grader.platforms.mpi.rank_judges import RankJudges
from grader.platforms.mpi.targets import Target
from grader.platforms.openmp import thread_rules
from grader.platforms.openmp.program import ThreadFunction
from grader.platforms.openmp.thread_judges import ThreadJudges
from grader.platforms.openmp.tiled import Tiled, TiledTask, TimedInput
from grader.platforms.program import Case, Program, Timed, Trial
from grader.platforms.rule import InconclusiveError, Judges, Rule, Ruling
from grader.platforms.sanitizers import MEMORY_ERRORS
from grader.platforms.task import Rewording, Samples, Task, Watched
from grader.sandbox import Files, Outcome
from grader.util import text

__all__ = [  # noqa: RUF022
    "FunctionAssignment", "Size", "Scalar", "In", "Out", "InOut", "Close", "Inputs",
    "CommandAssignment", "Case", "Check", "Run",

    "Adapt", "arrays", "audits", "Bench", "BriefCupyFunction", "clocks", "CompiledJudges",
    "deliverables", "endings", "Executable", "Failure", "Files", "FunctionTask",
    "InconclusiveError", "Judges", "kernel_rules", "MEMORY_ERRORS", "Mpi4pyFunction",
    "MpiProgram", "Nvcc", "Outcome", "printed", "Program", "rank_rules", "RankJudges",
    "Results", "Rewording", "Rule", "Ruling", "Samples", "Target", "Task", "text", "thread_rules",
    "ThreadFunction", "ThreadJudges", "Tiled", "TiledTask", "Timed", "TimedInput", "Trial",
    "Watched",
]  # fmt: skip
