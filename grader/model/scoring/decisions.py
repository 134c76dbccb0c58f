"""What needs a person's decision, and what the decisions so far cost."""

from collections.abc import Iterator

from grader.model.course import Deadline
from grader.model.marks import DECISIONS, Mark
from grader.model.results import CheckResult, Findings, Flag
from grader.model.scoring.lateness import unknown_lateness
from grader.model.scoring.standing import Standing


def flags_of(findings: Findings, standing: Standing, deadline: Deadline) -> list[Flag]:
    """Collect the flags.

    A decision lasts while its subject does, even if a regrade drops the flag.
    """
    raised = {flag.id: flag for flag in _raised(findings, standing, deadline)}
    for name, mark in standing.of_kind(*DECISIONS).items():
        if name not in raised and mark.kind == "reject" and mark.subject == findings.subject:
            raised[name] = Flag(id=name, reason="flag", message=mark.text, subject=mark.subject)
        if name in raised and mark.subject == raised[name].subject:
            raised[name] = raised[name].model_copy(update={"decision": mark})
    return list(raised.values())


def rejections(flags: list[Flag]) -> list[Mark]:
    return [flag.decision for flag in flags if flag.decision and flag.decision.kind == "reject"]


def under_one_flag(findings: Findings, check: CheckResult) -> list[CheckResult]:
    """Output that cannot be read is one question for a TA, in however many checks it shows."""
    if check.reason != "ambiguous_output":
        return [check]
    return [each for each in findings.checks if each.reason == check.reason]


def _raised(findings: Findings, standing: Standing, deadline: Deadline) -> Iterator[Flag]:
    for check in findings.checks:
        if check.status == "flagged" and check is under_one_flag(findings, check)[0]:
            reason, subject = check.reason or "", findings.subject
            yield Flag(id=check.id, reason=reason, message=check.message, subject=subject)
    yield from findings.preparation.flags
    yield from standing.flags
    yield from unknown_lateness(standing, deadline)
    code = standing.last_code
    if code and any(mark.subject != code for mark in standing.of_kind("override").values()):
        message = "New code has arrived since a mark was overridden. The override still counts."
        yield Flag(id="override", reason="old_override", message=message, subject=code)
