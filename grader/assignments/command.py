"""The kind of assignment that is a whole program: it is given arguments and files, and answers."""

import re
import shlex
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath

from grader.assignments.base import PLATFORMS, Assignment
from grader.assignments.runs import Run, RunTask
from grader.model.results import Failure
from grader.platforms.building.attempts import BuildMethod
from grader.platforms.building.compiling import Compile
from grader.platforms.building.running import Executable
from grader.platforms.building.sources import CXX_SUFFIXES
from grader.platforms.openmp.thread_rules import WARNINGS
from grader.platforms.places import WITH_LINES
from grader.platforms.platform import DefaultRule
from grader.platforms.program import CaseT, Program
from grader.platforms.task import Task
from grader.sandbox import Files

USUAL_COMPILERS = {
    "openmp": ("g++", "-fopenmp", "-O3", "-Wall"),
    "mpi": ("mpicxx", "-O3", "-Wall"),
    "cuda": ("nvcc", "-O3"),
}
# Rules can be judged only with these compilers, which supply the necessary tools.
WATCHABLE = re.compile(r"(gcc|g\+\+|cc|c\+\+)(-\d+)?|mpi(cc|cxx|c\+\+|CC)|nvcc")


class CommandAssignment(Assignment[CaseT]):
    """The base class of an assignment in which students write a whole program.

    The program is given arguments, files or standard input, and it prints or writes its answer.
    Your subclass's own docstring describes the task to the students; this one is never shown to
    them. Put the class in `assignments/NAME/assignment.py`, and assign an instance of it to
    `ASSIGNMENT`.

    Parameters:
        name: The assignment's name, which must be the name of its folder or entry point.
        case_type: Your subclass of `Case`, which describes one input.
        checks: A list of at least one `Check`.
        compiler: The compile command as a list of words. The grader adds the sources and `-o`. The
            default is g++, mpicxx or nvcc with -O3, according to the platform.
        platform: One of "openmp", "mpi" and "cuda". If you set `compiler`, you may leave this out:
            mpicc and the like mean MPI, nvcc means CUDA, and any other compiler means OpenMP.
        suffixes: The suffixes of source files. The default is those of C and C++, and .cu for CUDA.
        small_size: A size for `timed_case` at which a run ends quickly. The default is 1000.

    Methods to define:
        run(case): Returns the `Run` for a case, which holds the input and the right answer.
        timed_case(size, cores, seed): Returns the case for one round of a benchmark. Let the seed
            change the input, so that a program cannot reuse an earlier answer.
        same_word(expected, got): Returns whether a printed word is right. It is optional, and by
            default the words must be equal. Override it to allow for rounding.

    Example:
        from hypothesis import strategies as st

        from grader.api import Case, Check, CommandAssignment, Run

        class UpTo(Case):
            n: int

            @property
            def complexity(self):
                return (self.n,)

            def describe(self):
                return f"n = {self.n}"

        def cases(max_size):
            return [st.builds(UpTo, n=st.integers(1, 10**6))]

        class Total(CommandAssignment):
            '''`./program N` prints the sum of the numbers from 1 to N.'''

            name = "total"
            platform = "mpi"
            case_type = UpTo
            checks = [Check("ordinary", "n up to a million", "Use a 64-bit sum.", cases)]

            def run(self, case):
                return Run(arguments=[str(case.n)], expected=str(case.n * (case.n + 1) // 2))

            def timed_case(self, size, cores, seed):
                return UpTo(n=size + seed % 1000)

        ASSIGNMENT = Total()
    """

    compiler: Sequence[str] = ()

    def __init__(self) -> None:
        if isinstance(self.compiler, str):
            raise self.mistake("compiler", "`compiler` must be a list of words")
        if not hasattr(self, "platform") and self.compiler:
            tool = self._tool
            self.platform = (
                "mpi" if tool.startswith("mpi") else "cuda" if tool == "nvcc" else "openmp"
            )
        if getattr(self, "platform", None) in PLATFORMS:
            self.compiler = self.compiler or USUAL_COMPILERS[self.platform]
            self.suffixes = self.suffixes or (*[".cu"] * self.needs_gpu, ".c", *CXX_SUFFIXES)
        super().__init__()
        if not self.checks:
            raise self.mistake("checks", "a program needs at least one check")
        for method in ("run", "timed_case") if isinstance(self.task, RunTask) else ():
            if getattr(type(self), method) is getattr(CommandAssignment, method):
                raise self.mistake("name", f"a program needs the method `{method}`")
        if not hasattr(self, "case_type"):
            raise self.mistake("name", "a program needs a `case_type`")

    def run(self, case: CaseT) -> Run:
        """Describe the run for a case. The expected output never enters the sandbox."""
        raise NotImplementedError

    def timed_case(self, size: int, cores: int, seed: int) -> CaseT:
        raise NotImplementedError

    def same_word(self, expected: str, got: str) -> bool:
        return expected == got

    @cached_property
    def task(self) -> Task[CaseT]:
        return RunTask(self.run, self.timed_case, self.same_word)

    @property
    def versions(self) -> Sequence[str]:
        own = shlex.join([self.compiler[0], "--version"])
        return list(dict.fromkeys([*super().versions, *[own] * isinstance(self.task, RunTask)]))

    @property
    def default_rules(self) -> Sequence[DefaultRule]:
        usable = (each for each in super().default_rules if each.for_programs)
        asked = (each for each in usable if each.rule != WARNINGS or "-Wall" in self.compiler)
        return list(asked) if WATCHABLE.fullmatch(self._tool) else []

    def method(self, program: str) -> BuildMethod:
        # Line numbers are for the feedback.
        lines = WITH_LINES if self.default_rules and not self.needs_gpu else ()
        return Compile([*self.compiler, *lines], self.suffixes, self.runs_on.build_environment)

    def contract(self) -> str:
        about = self.about if isinstance(self.task, RunTask) else ""
        return f"{about}\n\n{super().contract()}".strip()

    def compiled(self, program: str, files: Files, built: Executable) -> Program[CaseT] | Failure:
        return self.runs_on.program(self.task, files, built)

    @property
    def _tool(self) -> str:
        return PurePosixPath(self.compiler[0]).name
