"""The mistakes in grader.toml that only the assignments can recognise."""

from collections.abc import Iterator
from typing import Any

from grader.assignments import DEFINITION, FOLDER, installed, load_assignment
from grader.assignments.base import Assignment
from grader.model.course import AssignmentSettings, Course, mistake, suggestion


def validate(course: Course) -> None:
    for name, settings in course.assignments.items():
        if name not in installed(course.path):
            hint = (
                suggestion(name, installed(course.path))
                or f". Define it in {FOLDER}/{name}/{DEFINITION}, or install its package."
            )
            problem = f"unknown assignment{hint}"
            raise mistake(course.path, f"assignments.{name}", problem)
        for key, problem in _problems(load_assignment(name, course.path), settings):
            raise mistake(course.path, f"assignments.{name}.{key}", problem)


def _problems(
    assignment: Assignment[Any], settings: AssignmentSettings
) -> Iterator[tuple[str, str]]:
    checks = {check.id: check for check in assignment.checks}
    for name, chosen in settings.checks.items():
        if name not in checks:
            yield f"checks.{name}", "unknown check" + suggestion(name, checks)
        elif (sizes := checks[name].sizes) is None:
            if chosen.max_size is not None:
                yield f"checks.{name}.max_size", "this check chooses its own sizes"
        elif (chosen.max_size or 0) not in sizes:
            yield (
                f"checks.{name}.max_size",
                f"must be {'set, ' * (not chosen.max_size)}from {sizes[0]} to {sizes[-1]}",
            )
    rules = [rule.id for rule in assignment.rules]
    for name in settings.rules.keys() - rules:
        yield f"rules.{name}", "unknown rule" + suggestion(name, rules)
    for name, benchmark in settings.benchmarks.items():
        if assignment.timed_program(name) is None:
            yield f"benchmarks.{name}", f"must begin with one of {', '.join(assignment.programs)}"
        elif problem := assignment.sizes_problem(
            benchmark.size, benchmark.sizes
        ) or assignment.size_problem(benchmark.size, benchmark.cores):
            yield f"benchmarks.{name}", problem
    if scaling := settings.scaling:
        if assignment.needs_gpu:
            yield "scaling", "a GPU assignment has no threads or ranks to sweep"
        elif scaling.cores[:1] != [1] or scaling.cores != sorted(set(scaling.cores)):
            yield (
                "scaling.cores",
                "must start at 1 and rise, as speed-up is measured against 1 core",
            )
        elif problem := assignment.size_problem(scaling.size, scaling.cores[-1]):
            yield "scaling", problem
