"""Test the diagnosis of slow programs: `python -m benchmarks.slowness SET|references [NAME...]`.

A set is a file in slow/. A cause is named if it comes first, with one of the marked lines among its
places. Its estimate is held against what the mended program gains, where both can be timed.
"""

import sys
import tempfile
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.side_by_side import ROOT, Target, print_targets
from grader.actions.planning import valid_course
from grader.intake import HandIn
from grader.judging import Checked, Plan, Timer, check_hand_in, make_plan
from grader.judging.slowness import with_modelled_diagnosis
from grader.model.course import Course
from grader.model.results import Findings, Untimed

Slow = Mapping[str, Any]

MARK, ROUNDS, MOST_SECONDS, MOST_CLAIMED = "// here", 3, 5, 10
COURSES = (ROOT / "grader.toml", ROOT / "examples/grader.toml")


def read_set(name: str) -> list[Slow]:
    return list(tomllib.loads((ROOT / f"benchmarks/slow/{name}.toml").read_text())["program"])


def with_rounds(plan: Plan, rounds: int) -> Plan:
    """Fix the number of rounds, keep each program's last scored benchmark, and sweep its cores."""
    scored = ((n, each) for n, each in plan.settings.enabled_benchmarks.items() if each.weight)
    last = dict({plan.assignment.timed_program(each[0]): each for each in scored}.values())
    counts = {"cores": sorted({1, *(min(b.cores, len(plan.host.cores)) for b in last.values())})}
    scaling = plan.settings.scaling and plan.settings.scaling.model_copy(update=counts)
    settings = plan.settings.model_copy(update={"benchmarks": last, "scaling": scaling})
    timing = plan.course.timing.model_copy(update={"min_rounds": rounds, "max_rounds": rounds})
    changes = {"timing": timing, "assignments": {plan.name: settings}}
    return replace(plan, course=plan.course.model_copy(update=changes))


def brief_plan(assignment: str, diagnoses: bool = True) -> Plan:
    """Make a plan with a few timed rounds, and with the core checks if it is to diagnose."""
    course = next(each for each in _courses() if assignment in each.assignments)
    plan = with_rounds(make_plan(course, assignment, seed=0), ROUNDS)
    core = [check.id for check, settings in plan.checks_of(None) if settings.kind == "core"]
    return plan.narrowed(core) if diagnoses else replace(plan.narrowed(()), sweeps=False)


def diagnosed(plan: Plan, files: Mapping[str, bytes]) -> Findings:
    programs = [name for name in plan.assignment.programs if any(name in each for each in files)]
    with tempfile.TemporaryDirectory() as folder:
        for name, content in files.items():
            (Path(folder) / name).parent.mkdir(exist_ok=True)
            (Path(folder) / name).write_bytes(content)
        hand_in = HandIn("slow", Path(folder), programs)
        checked = check_hand_in(plan, hand_in)
        findings = with_modelled_diagnosis(plan, checked)
        others = {
            b
            for b in plan.settings.benchmarks
            if plan.assignment.timed_program(b) not in checked.programs
        }
        untimed = [*findings.untimed, *(Untimed(id=b, forfeited=False, message="") for b in others)]
        return Timer(plan).time(
            hand_in, Checked(findings.model_copy(update={"untimed": untimed}), checked.programs)
        )


def is_named(slow: Slow, findings: Findings) -> bool:
    lines = {at for at, line in enumerate(slow["source"].split("\n"), 1) if line.endswith(MARK)}
    return any(
        first.cause == slow["cause"] and any(place.line in lines for place in first.places)
        for first in findings.diagnosis[:1]
    )


def _courses() -> list[Course]:
    return [valid_course(path) for path in COURSES]


def _gain_over_estimate(slow: Slow, findings: Findings) -> float | None:
    if not (findings.benchmarks and findings.diagnosis):
        return None
    mended = slow["source"].replace(slow["slow"], slow["quick"]).encode()
    quick = diagnosed(brief_plan(slow["assignment"], diagnoses=False), {slow["file"]: mended})
    before, after = (_longest(each) for each in (findings, quick))
    return (1 - after / before) / findings.diagnosis[0].share


def _longest(findings: Findings) -> float:
    scored = [each for each in findings.benchmarks if len(each.rounds) == ROUNDS]
    return median(each.submission for each in scored[-1].rounds)


def _planted(programs: Sequence[Slow]) -> list[Target]:
    named, factors, seconds = 0, list[float](), list[float]()
    for slow in programs:
        findings = diagnosed(
            brief_plan(slow["assignment"]), {slow["file"]: slow["source"].encode()}
        )
        named += (is_right := is_named(slow, findings))
        factor = _gain_over_estimate(slow, findings) if is_right else None
        factors += [] if factor is None else [factor]
        seconds.append(findings.cost.diagnosis_seconds)
        gain = "" if factor is None else f"; mending gains {factor:.2f} of the estimate"
        verdict = "named" if is_right else "NOT NAMED"
        print(
            f"{slow['name']}: {verdict} in {seconds[-1]:.1f} s: {_brief(findings)}{gain}",
            flush=True,
        )
    close = 100 * sum(0.5 <= each <= 2 for each in factors) / max(1, len(factors))
    return [
        Target("named", 100 * named / len(programs), at_least=85, unit="%"),
        Target(f"of {len(factors)} estimates within a factor of 2", close, at_least=51, unit="%"),
        Target("longest diagnosis", max(seconds), at_most=MOST_SECONDS, unit=" s"),
    ]


def _references(names: Sequence[str]) -> list[Target]:
    claims, seconds = [0.0], []
    for name in names or dict.fromkeys(n for course in _courses() for n in course.assignments):
        plan = brief_plan(name)
        findings = diagnosed(plan, plan.assignment.reference("native"))
        claims += [100 * each.share for each in findings.diagnosis]
        seconds.append(findings.cost.diagnosis_seconds)
        print(f"{name}: in {seconds[-1]:.1f} s: {_brief(findings)}", flush=True)
    return [
        Target("largest claim", max(claims), at_most=MOST_CLAIMED, unit="%"),
        Target("longest diagnosis", max(seconds), at_most=MOST_SECONDS, unit=" s"),
    ]


def _brief(findings: Findings) -> str:
    causes = (
        f"{each.cause} {each.share:.0%} at {[place.line for place in each.places]}"
        for each in findings.diagnosis
    )
    unwell = (f"{check.id}: {check.message}" for check in findings.checks if check.reason)
    return ", ".join(causes) or " ".join([*unwell, *(each.summary for each in findings.profiles)])


def main() -> None:
    chosen, *names = sys.argv[1:]
    if chosen == "references":
        print_targets(_references(names))
    else:
        print_targets(_planted([s for s in read_set(chosen) if s["name"] in names or not names]))


if __name__ == "__main__":
    main()
