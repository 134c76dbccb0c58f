"""Entries that both passes make in the findings."""

import time
from typing import Any

from grader.assignments.base import Assignment
from grader.model.course import StageLimits
from grader.model.results import CheckResult, Failure, Findings
from grader.sandbox import Ledger

INCIDENTS = (
    CheckResult(
        id="network",
        title="it keeps to itself",
        status="flagged",
        reason="network_access",
        message="It tried to open a network connection. The sandbox has no network.",
    ),
    CheckResult(
        id="children",
        title="it ends all that it starts",
        status="passed",
        reason="left_running",
        message="A process that it had started was still running when it ended, and was killed.",
    ),
)


def incident_steps(ledger: Ledger) -> list[CheckResult]:
    return [step for step in INCIDENTS if step.reason in ledger.incidents]


def build_step(assignment: Assignment[Any], program: str) -> tuple[str, str]:
    """Return the id and the title of a program's build step."""
    if len(assignment.programs) > 1:
        return f"{program}-build", f"{program}: the build"
    return "build", "the build"


def step_failed(step: str, title: str, program: str | None, failure: Failure) -> CheckResult:
    """Record a failed step. It has no marks of its own, but decides whether others are earned."""
    values = f" Expected {failure.expected}, got {failure.got}." if failure.got else ""
    return CheckResult(
        id=step,
        title=title,
        program=program,
        status="flagged" if failure.flagged else "failed",
        reason=failure.reason,
        message=failure.message + values,
        output=failure.output,
        rivals=failure.rivals,
    )


def with_cost(findings: Findings, started: float, ledger: Ledger, limits: StageLimits) -> Findings:
    before, runs = findings.cost, dict(ledger.longest)
    build = runs.pop(limits.build, 0.0)
    # Where a limit was cut short on purpose, nothing depends on meeting it.
    shares = [
        took / each.seconds for each, took in runs.items() if each.seconds >= limits.run.seconds
    ]
    nearest = {
        "longest_build_seconds": round(max(before.longest_build_seconds, build), 3),
        "run_limit_share": round(max([before.run_limit_share, *shares]), 4),
    }
    findings = findings.model_copy(update={"cost": before.model_copy(update=nearest)})
    return with_time_spent(findings, time.monotonic() - started, ledger)


def with_time_spent(findings: Findings, wall_seconds: float, ledger: Ledger) -> Findings:
    """Add only the time, as for runs that say nothing of how near the hand-in came to a limit."""
    before = findings.cost
    spent = {
        "wall_seconds": round(before.wall_seconds + wall_seconds, 3),
        "program_seconds": round(before.program_seconds + ledger.program_seconds, 3),
        "timeout_seconds": round(before.timeout_seconds + ledger.timeout_seconds, 3),
    }
    return findings.model_copy(update={"cost": before.model_copy(update=spent)})
