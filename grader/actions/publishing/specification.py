"""What students are told of their marks, from the same values that give them."""

from collections.abc import Sequence
from math import sqrt
from typing import Any

from grader.actions.publishing.templating import rendered
from grader.assignments import load_assignment
from grader.judging.checking.checker import cases_for
from grader.model.course import Course
from grader.model.scoring.curve import moved
from grader.model.scoring.points import most_points, rubric_shares
from grader.util.seeds import PUBLIC_SEED


def specification(course: Course, names: Sequence[str]) -> bytes:
    priced = {
        n: each for n, each in course.building.repairs.items() if each.enabled and each.deduct
    }
    return rendered(
        "kit/SPECIFICATION.md",
        assignments=[_facts(course, name) for name in names],
        hand_ins=course.hand_ins,
        repairs=priced,
        sqrt=sqrt,
    )


def _facts(course: Course, name: str) -> dict[str, Any]:
    assignment, settings = load_assignment(name, course.path), course.assignments[name]
    checks, rules = settings.enabled_checks, settings.enabled_rules
    return {
        "name": name,
        "contract": assignment.contract(),
        "settings": settings,
        "points": most_points(settings, inapplicable=()),
        "benchmarks": {
            key: moved(each, assignment.reference_gain(key, "native"))
            for key, each in settings.enabled_benchmarks.items()
        },
        "rubric": rubric_shares(settings),
        "checks": [
            (check, checks[check.id], cases_for(check, checks[check.id], PUBLIC_SEED))
            for check in assignment.checks
            if check.id in checks
        ],
        "rules": [(rule, rules[rule.id]) for rule in assignment.rules if rule.id in rules],
    }
