"""What a platform gives an assignment: tools, a way to run each kind of hand-in, and rules."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building.compiling import Environment, no_environment
from grader.platforms.building.running import Executable
from grader.platforms.compiled import Compiled
from grader.platforms.driver.adapting import Toolset
from grader.platforms.function_task import FunctionTask
from grader.platforms.program import CaseT, Program
from grader.platforms.python.function import PythonFunction
from grader.platforms.rule import Judges, Rule
from grader.platforms.task import Samples, Task
from grader.sandbox import Files


class DefaultRule(NamedTuple):
    """A rule that an assignment has unless it says otherwise, with its entry in grader.toml."""

    rule: Rule
    kind: str
    weight: float = 0
    cases: int = 1
    for_programs: bool = True


class Platform(ABC):
    toolchain: str
    versions: Sequence[str]
    """Shell commands that each print a tool's version, so that a change of tools is noticed."""
    remedy: str
    """How to install the toolchain."""
    workers = "thread"
    """What a program runs on each core."""
    needs_gpu = False
    toolset: Toolset
    build_environment: Environment = staticmethod(no_environment)
    default_rules: Sequence[DefaultRule]
    default_limits: Mapping[str, float] = {}
    """The limits of a run, where they differ from the course's."""

    @abstractmethod
    def program(self, task: Task[CaseT], files: Files, built: Executable) -> Compiled[CaseT]: ...

    @abstractmethod
    def function(
        self, task: FunctionTask[CaseT], files: Files, built: Executable
    ) -> Compiled[CaseT]: ...

    @abstractmethod
    def python(
        self, task: FunctionTask[CaseT], files: Files, source: str
    ) -> PythonFunction[CaseT]: ...

    @abstractmethod
    def judges(self, bench: Bench, program: Program[CaseT], samples: Samples[CaseT]) -> Judges:
        """Return the judges for a program made by one of the three methods above."""

    @abstractmethod
    def self_test(self, bench: Bench) -> Failure | None:
        """Prove the toolchain with a tiny program."""

    def prove_tools(self, bench: Bench) -> None:
        """Raises MissingToolError if some rule could not be judged on this machine."""
        return

    def python_problem(self, bench: Bench) -> str | None:
        """Why hand-ins in Python could not be graded on this machine."""
        return None
