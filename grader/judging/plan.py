"""The plan holds everything that is the same for every submission of a run."""

import shlex
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any, Self

from grader.assignments import load_assignment
from grader.assignments.base import Assignment, Check
from grader.judging.host import Host
from grader.model.course import (
    AssignmentSettings,
    CheckSettings,
    Course,
    Emulation,
    RuleSettings,
    mistake,
)
from grader.model.results import Failure
from grader.platforms.program import Case, Trial
from grader.platforms.rule import Rule
from grader.sandbox.gpu import NoGpu


@dataclass(frozen=True)
class Preview:
    """A case to try before all checks. Its verdict is only passed on, and decides no marks."""

    program: str
    case: Case
    report: Callable[[Failure | None], None]


@dataclass(frozen=True)
class Plan:
    course: Course
    name: str
    seed: int = field(repr=False)
    private: tuple[Path, ...]
    options: tuple[str, ...]
    """The flags that a reproducer must repeat."""
    host: Host = field(default_factory=Host)
    sweeps: bool = True
    """Whether anyone will look at how a submission scales, and why it is slow."""
    is_for_a_class: bool = False
    """For a class, the reference's scaling is measured too, and unmarked work is kept brief."""
    seeks_fixes: bool = True
    preview: Preview | None = None

    @property
    def assignment(self) -> Assignment[Any]:
        return load_assignment(self.name, self.course.path)

    @property
    def settings(self) -> AssignmentSettings:
        return self.course.assignments[self.name]

    @property
    def estimates(self) -> bool:
        return self.course.timing.against == "baseline"

    @property
    def diagnoses(self) -> bool:
        return self.sweeps and self.course.diagnosis.seconds > 0

    @property
    def emulation(self) -> Emulation | None:
        allowed = self.course.emulation.enabled and self.assignment.needs_gpu
        return self.course.emulation if allowed else None

    @property
    def emulates(self) -> bool:
        return isinstance(self.host.gpu, NoGpu) and self.emulation is not None

    @property
    def obstacle(self) -> str | None:
        """Say why no program can run here, or return None if they can."""
        stuck = isinstance(self.host.gpu, NoGpu) and not self.emulates
        return self.host.no_gpu if stuck else None

    def with_host(self, **changes: Any) -> Self:
        return replace(self, host=replace(self.host, **changes))

    def checks_of(self, program: str | None) -> list[tuple[Check[Any], CheckSettings]]:
        """Return the enabled checks of one program, or of all programs for None."""
        enabled = self.settings.enabled_checks
        return [
            (check, enabled[check.id])
            for check in self.assignment.checks
            if check.id in enabled and program in (None, check.program)
        ]

    def rules_of(self, program: str | None) -> list[tuple[Rule, RuleSettings]]:
        enabled = self.settings.enabled_rules
        return [
            (rule, enabled[rule.id])
            for rule in self.assignment.rules
            if rule.id in enabled and program in (None, rule.program)
        ]

    @property
    def timed_trial(self) -> Trial | None:
        """Return a trial with the size and cores of the first enabled benchmark, if any."""
        benchmarks = self.settings.enabled_benchmarks.values()
        return next((Trial(b.size, b.cores, 0, tuple(b.sizes.items())) for b in benchmarks), None)

    def narrowed(self, names: Collection[str]) -> Self:
        """Return a copy of the plan with only the named checks and rules."""
        checks, rules = (
            {name: each for name, each in table.items() if name in names}
            for table in (self.settings.checks, self.settings.rules)
        )
        settings = self.settings.model_copy(update={"checks": checks, "rules": rules})
        course = self.course.model_copy(update={"assignments": {self.name: settings}})
        return replace(self, course=course)

    def reproducer(self, hand_in: str, program: str, case: Case) -> str:
        argv = ["grader", "repeat", self.name, hand_in, case.model_dump_json(exclude_defaults=True)]
        argv += ["--program", program] if len(self.assignment.programs) > 1 else []
        return shlex.join([*argv, *self.options])


def portable_plan(
    course: Course, name: str, seed: int, private: Sequence[Path] = (), options: Sequence[str] = ()
) -> Plan:
    """Make a plan that knows no cores or GPU yet. This starts no sandbox."""
    load_assignment(name, course.path)
    if name not in course.assignments:
        raise mistake(
            course.path, f"assignments.{name}", "missing. This table sets its checks' weights."
        )
    # An assignment from another package keeps its reference among the toolchains.
    solutions = (
        load_assignment(each, course.path).materials.private_folders()
        for each in course.assignments
    )
    hidden = (*private, course.path.parent, *chain.from_iterable(solutions))
    return Plan(course, name, seed, tuple(each.absolute() for each in hidden), tuple(options))
