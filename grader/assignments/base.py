"""What an assignment tells the grader: how to build it, what to try, and what is right."""

import inspect
import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Generic, Literal

from hypothesis.strategies import SearchStrategy

from grader.assignments import Origin, defined_by
from grader.assignments import deliverables as wanted
from grader.assignments.materials import Materials
from grader.assignments.mistakes import AuthorError, defined_at
from grader.model.results import Delivery, Failure
from grader.platforms.bench import Bench
from grader.platforms.building.attempts import BuildMethod, BuildResult
from grader.platforms.building.running import Executable
from grader.platforms.building.sources import with_suffix
from grader.platforms.cuda.platform import Cuda
from grader.platforms.function_task import FunctionTask
from grader.platforms.mpi.platform import Mpi
from grader.platforms.openmp.platform import OpenMp
from grader.platforms.platform import DefaultRule, Platform
from grader.platforms.program import CaseT, Program
from grader.platforms.python.choosing import python_source
from grader.platforms.python.function import PythonFunction
from grader.platforms.rule import Judges, Rule
from grader.platforms.task import Samples, Task
from grader.sandbox import Files

PLATFORMS: Mapping[str, Platform] = {"openmp": OpenMp(), "mpi": Mpi(), "cuda": Cuda()}
NAME = re.compile(r"[A-Za-z][\w-]*", re.ASCII)


@dataclass(frozen=True)
class Check(Generic[CaseT]):
    """A named group of test cases, which a hand-in passes or fails as a whole.

    List it in the `checks` of a `CommandAssignment`. A course can override `kind`, `weight` and
    `cases` in grader.toml.

    Parameters:
        id: The check's name in grader.toml.
        title: The words that students see beside the check's result.
        advice: A hint for a student whose program gives a wrong answer.
        strata: A function that returns a list of Hypothesis strategies, one for each kind of case.
            The grader draws from them in turn, so that even a few cases cover every kind. The
            function is given the check's `max_size` from grader.toml, or 0 if it has none.
        sizes: The range of values that `max_size` may take. If you give one, grader.toml must set
            `max_size`.
        program: The program to check, where a hand-in has several. The default is "main".
        kind: "core" (the default) for ordinary inputs, or "edge" for unusual ones.
        weight: The check's share of the points, relative to other checks. The default is 1.
        cases: The number of cases to draw. The default is 6.

    Example:
        from hypothesis import strategies as st

        from grader.api import Case, Check

        class UpTo(Case):
            n: int

            @property
            def complexity(self):
                return (self.n,)

            def describe(self):
                return f"n = {self.n}"

        def zero_and_small(max_size):
            return [st.just(UpTo(n=0)), st.builds(UpTo, n=st.integers(1, 3))]

        tiny = Check("tiny", "tiny n", "A rank may have no work.", zero_and_small, kind="edge")
    """

    id: str
    title: str
    advice: str
    strata: Callable[[int], Sequence[SearchStrategy[CaseT]]]
    sizes: range | None = None
    program: str = "main"
    kind: Literal["core", "edge"] = "core"
    weight: float = 1
    cases: int = 6


class Assignment(ABC, Generic[CaseT]):
    """The base of `FunctionAssignment` and `CommandAssignment`, with what they share."""

    name: str
    platform: str
    case_type: type[CaseT]
    checks: Sequence[Check[CaseT]] = ()
    deliverables: Sequence[Callable[[Files], Delivery]] = (wanted.readme, wanted.no_data_files)
    due_later: Sequence[str] = ()
    """The titles of the deliverables that may follow the code."""
    signs: re.Pattern[bytes] | None = None
    """A pattern of code that only a hand-in for this assignment would hold."""
    programs: Sequence[str] = ("main",)
    suffixes: Sequence[str] = ()
    """The suffixes of source files, if they differ from those of C, C++, CUDA and Python."""
    small_size = 1000
    """A size that a timed run accepts and finishes quickly."""
    also_public: tuple[str, ...] = ()
    reference_folders: Mapping[str, str] = {"native": "reference", "python": "reference"}
    origin: Origin
    hidden_checks: Collection[str] = ()
    is_proven = False
    """Example hand-ins have validated the checks, so failures are not retried on the reference."""

    def __init__(self) -> None:
        if not NAME.fullmatch(str(getattr(self, "name", ""))):
            raise self.mistake("name", "`name` must be a word of letters, digits, - and _")
        if getattr(self, "platform", None) not in PLATFORMS:
            raise self.mistake("platform", f"`platform` must be one of {', '.join(PLATFORMS)}")
        own, self.checks = self.checks, self.standard_checks()
        self.add_checks(own)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle it as a request to reload, since a course's classes cannot be imported by name."""
        return defined_by, (self.name, self.origin)

    def mistake(self, attribute: str, problem: str) -> AuthorError:
        return AuthorError(defined_at(type(self), attribute), problem)

    def standard_checks(self) -> Sequence[Check[CaseT]]:
        return ()

    def add_checks(self, checks: Sequence[Any]) -> None:
        """Add checks. A check replaces an earlier one that has the same id."""
        if not isinstance(checks, Sequence) or not all(isinstance(each, Check) for each in checks):
            raise self.mistake("checks", "`checks` must be a list of checks")
        self.checks = tuple({each.id: each for each in (*self.checks, *checks)}.values())
        for check in checks:
            if not NAME.fullmatch(check.id) or check.id in {rule.id for rule in self.rules}:
                raise self.mistake("checks", f"`{check.id}` cannot be a check's id")

    @property
    def about(self) -> str:
        return inspect.cleandoc(type(self).__doc__ or "")

    @property
    def runs_on(self) -> Platform:
        return PLATFORMS[self.platform]

    @property
    def needs_gpu(self) -> bool:
        return self.runs_on.needs_gpu

    @property
    def versions(self) -> Sequence[str]:
        return self.runs_on.versions

    @cached_property
    def materials(self) -> Materials:
        return Materials(Path(inspect.getfile(type(self))).parent, self.also_public)

    @cached_property
    def stems(self) -> Sequence[str]:
        """The names that the handout gives to source files, without a suffix."""
        starter = with_suffix(self.starter(), *self.suffixes)
        return tuple(sorted({self.name, *(Path(name).stem for name in starter)} - {"main"}))

    @property
    def default_rules(self) -> Sequence[DefaultRule]:
        return self.runs_on.default_rules

    @cached_property
    def rules(self) -> Sequence[Rule]:
        return tuple(each.rule for each in self.default_rules)

    @cached_property
    @abstractmethod
    def task(self) -> Task[CaseT]: ...

    @abstractmethod
    def method(self, program: str) -> BuildMethod: ...

    @abstractmethod
    def compiled(
        self, program: str, files: Files, built: Executable
    ) -> Program[CaseT] | Failure: ...

    @cached_property
    def python_task(self) -> FunctionTask[CaseT] | None:
        """Return the task for hand-ins in Python, or None if Python is not allowed."""
        return None

    def interpreted(
        self, task: FunctionTask[CaseT], files: Files, source: str
    ) -> PythonFunction[CaseT]:
        return self.runs_on.python(task, files, source)

    def build(self, bench: Bench, files: Files, program: str) -> BuildResult[Program[CaseT]]:
        method, source, alone = self.method(program), None, len(self.programs) == 1
        if task := self.python_task:
            stem = self.stems[0] if alone else program
            source = python_source(files, stem, task.function, method.solutions(files), alone)
        files = {**files, **self.materials.shared()}
        if source is None or task is None:
            return method.build(bench, files).then(partial(self.compiled, program, files))
        if isinstance(source, Failure):
            return BuildResult(source)
        return BuildResult(self.interpreted(task, files, source).started(bench))

    def judges(
        self,
        bench: Bench,
        program: str,
        built: Mapping[str, Program[CaseT]],
        samples: Samples[CaseT],
    ) -> Judges:
        """Return the judges of one program's rules. `built` holds it and the earlier programs."""
        return self.runs_on.judges(bench, built[program], samples)

    def smaller(self, case: CaseT) -> Sequence[SearchStrategy[CaseT]]:
        """Return strategies for smaller inputs that may show the same bug, the tiniest first.

        If there are none, the search stays among the failed check's own inputs.
        """
        return ()

    def reference(self, language: str = "native") -> Files:
        """Return the reference solution. One folder may hold it in both languages."""
        return _in_language(self.materials.files(self.reference_folders[language]), language)

    def baseline(self, language: str = "native") -> Files:
        return _in_language(self.materials.files("baseline"), language)

    def right_solution(self) -> Files | None:
        """The reference, or else the baseline. A kit may have neither."""
        if self.materials.has(self.reference_folders["native"]):
            return self.reference()
        return self.baseline() if self.materials.has("baseline") else None

    def matched(self, yardstick: Files, program: Program[CaseT]) -> Files:
        """Adapt the reference or the baseline so that it is a fair comparison for this program."""
        return yardstick

    def starter(self) -> Files:
        """What students begin with."""
        folder = next(filter(self.materials.has, ("starter", "baseline")), None)
        return {**(self.materials.files(folder) if folder else {}), **self.materials.shared()}

    def contract(self) -> str:
        """What a hand-in must do, in Markdown."""
        return self.materials.contract()

    def tolerance_problems(self, cases: Sequence[CaseT]) -> list[str]:
        """Where the comparison of answers is too tight or too loose on these cases."""
        return []

    def timed_part(self, benchmark: str) -> str | None:
        """Return the part of a run that the benchmark scores, or None for the whole run."""
        return None

    def reference_gain(self, benchmark: str, language: str) -> float:
        """How many times faster the reference has become since courses set their thresholds.

        The thresholds are multiplied by it, so that a better reference costs no student a mark.
        If the gain differs between machines, return the largest.
        """
        return 1.0

    def size_problem(self, size: int, cores: int) -> str | None:
        """Say why a timed run cannot have this size, or return None if it can."""
        return None

    def timed_sizes(self, factor: int) -> tuple[int, dict[str, int]]:
        """Return a size `factor` times the small one, and any sizes that are set separately."""
        return self.small_size * factor, {}

    def sizes_problem(self, size: int, sizes: Mapping[str, int]) -> str | None:
        """Say why a timed run cannot have these separate sizes, or return None if it can."""
        return "size must be one number" if sizes else None

    def timed_program(self, benchmark: str) -> str | None:
        """The program that a benchmark times, or None if there is no such benchmark."""
        return self.programs[0]


def _in_language(files: Files, language: str) -> Files:
    scripts = {name: files[name] for name in with_suffix(files, ".py")}
    others = {name: each for name, each in files.items() if name not in scripts}
    compiled = with_suffix(others, ".c", ".cc", ".cpp", ".cxx", ".cu")
    if scripts and (language == "python" or not compiled):
        return {name: each for name, each in files.items() if name not in compiled}
    return others
