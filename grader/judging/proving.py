"""Checking the course's own solution, so that no student loses marks for an author's mistake."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from grader.assignments.mistakes import AuthorError
from grader.judging.benches import open_bench
from grader.judging.checking.checker import cases_for
from grader.judging.plan import Plan
from grader.judging.probing import machine_of
from grader.model.results import CheckResult, Failure
from grader.platforms.program import Case, Program, Trial
from grader.platforms.rule import UnjudgedError
from grader.platforms.task import Samples
from grader.sandbox import Files

_built: dict[tuple[object, ...], Program[Any]] = {}
_passed: set[tuple[object, ...]] = set()


def samples_of(plan: Plan, program: str) -> Samples[Any]:
    checks = plan.checks_of(program)
    core = [each for each in checks if each[1].kind == "core"] or checks
    cases = [case for each in core for case in cases_for(*each, plan.seed)]
    cases = cases or [plan.assignment.task.timed_case(small_trial(plan))]
    edges = [case for each in checks if each not in core for case in cases_for(*each, plan.seed)]
    return Samples(sorted(cases, key=lambda case: case.complexity), plan.timed_trial, edges)


def small_trial(plan: Plan) -> Trial:
    """Return a trial that runs quickly, and is no larger than the first benchmark."""
    size, timed = plan.assignment.small_size, plan.timed_trial
    sizes = tuple((name, min(size, each)) for name, each in timed.sizes) if timed else ()
    return Trial(min(size, timed.size) if timed else size, min(2, len(plan.host.cores)), 0, sizes)


def rule_out_the_author(plan: Plan, checks: Sequence[CheckResult]) -> None:
    """Raises AuthorError if the course's own solution fails where the hand-in has."""
    assignment, failed = plan.assignment, [check for check in checks if check.status == "failed"]
    if assignment.is_proven or not failed or (files := assignment.right_solution()) is None:
        return
    for name in dict.fromkeys(check.program for check in failed if check.program):
        found = (check.found for check in failed if check.program == name)
        cases = [assignment.case_type.model_validate(each.case) for each in found if each]
        _require_right(plan, files, name, cases)


def _require_right(plan: Plan, files: Files, name: str, cases: Sequence[Case]) -> None:
    folder = str(plan.assignment.materials.folder)
    key = folder, name, plan.course.sandbox.model_dump_json(), machine_of(plan).gpu
    cases = [case for case in cases if (key, case) not in _passed]
    if key in _built and not cases:
        return
    # The solution runs in a sandbox of its own, which no student's code has touched.
    with open_bench(plan) as bench:
        if key not in _built:
            if isinstance(made := plan.assignment.build(bench, files, name).made, Failure):
                raise AuthorError(
                    folder, f"the course's own solution does not build. {_said(made)}"
                )
            _built[key] = made
        for case in cases:
            with suppress(UnjudgedError):
                if failure := (_built[key].isolated() or _built[key]).judge(bench, case):
                    problem = f"the course's own solution fails too, on {case.describe()}."
                    raise AuthorError(folder, f"{problem} {_said(failure)}")
            _passed.add((key, case))


def _said(failure: Failure) -> str:
    values = f" Expected {failure.expected}, got {failure.got}." if failure.got else ""
    return f"{failure.message}{values}\n{failure.output or ''}".strip()
