"""Failures put together by their cause, the costliest cause first."""

import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from grader.model.results import CheckResult, Place, Record, Score

COMPILER_ERROR = re.compile(r"error: (.+)")


@dataclass(frozen=True)
class Cause:
    checks: list[CheckResult]
    """The checks that fail for this cause. The first says the most about it."""
    cost: float
    """With the checks and the timing that it holds up."""
    fix: list[Place]
    """The lines that the suggested fix changes, if that mends it."""

    @property
    def lead(self) -> CheckResult:
        return self.checks[0]

    @property
    def example(self) -> CheckResult | None:
        """The check whose input shows it."""
        return next((check for check in self.checks if check.smallest), None)


class Bug(NamedTuple):
    """A cause in a few words, to compare it with other students' causes."""

    sign: tuple[str, ...]
    """Equal for the same bug."""
    check: str
    title: str
    evidence: str
    is_of_a_step: bool
    """Of the build or the hand-in itself."""
    has_a_fix: bool


def bugs_of(record: Record) -> list[Bug]:
    bugs = {}
    for cause in (each for each in causes(record) if not each.lead.rivals):
        lead, smallest = cause.lead, cause.lead.smallest
        sign, evidence = [lead.id, lead.reason or ""], [lead.message]
        if smallest:
            failure = smallest.failure
            sign = [lead.program or "", failure.reason, smallest.input, failure.got or ""]
            told = {"input": smallest.input, "expected": failure.expected, "got": failure.got}
            evidence += [f"{label:<10}{text}" for label, text in told.items() if text]
        elif lead.kind is None and (error := COMPILER_ERROR.search(lead.output or "")):
            sign, evidence = [*sign, error[1]], [error[1]]
        is_step = lead.kind is None and not lead.is_timing
        bug = Bug(tuple(sign), lead.id, lead.title, "\n".join(evidence), is_step, bool(cause.fix))
        bugs[bug.sign] = bug
    return list(bugs.values())


def causes(record: Record) -> list[Cause]:
    """Group the failures by cause.

    Rival files count too: a TA can choose between them, but until then nothing is checked.
    """
    groups: list[tuple[set[Hashable], list[CheckResult]]] = []
    for check in (each for each in record.checks if each.status == "failed" or each.rivals):
        signs = set(_signs(record, check))
        alike = [group for group in groups if group[0] & signs]
        groups = [group for group in groups if group not in alike]
        checks = [*(each for _, others in alike for each in others), check]
        groups.append((signs.union(*(others for others, _ in alike)), checks))
    found = [_cause(record, checks) for _, checks in groups]
    order = [check.id for check in record.checks]
    return sorted(
        found, key=lambda c: (not c.lead.rivals, -round(c.cost, 1), order.index(c.lead.id))
    )


def by_urgency(record: Record) -> list[CheckResult]:
    return [check for cause in causes(record) for check in cause.checks]


def lost(score: Score | None) -> float:
    return 0 if score is None or score.score is None else score.max - score.score


def _signs(record: Record, check: CheckResult) -> Iterator[Hashable]:
    """Two failures have one cause if they share any of these."""
    yield check.id
    yield from filter(None, [*check.explains, check.same_bug_as])
    if smallest := check.smallest:
        yield check.program, smallest.input
        # As in a copy of the same code in another of its programs.
        yield smallest.input, smallest.failure.message, smallest.failure.got
    if check.smallest and check.places:
        yield check.reason, *(place.code for place in check.places)
    if check.places and (check.smallest or check.reason == "memory_error"):
        yield check.program, check.places[0].file, check.places[0].line
    if record.suggested_fix and check.id in record.suggested_fix.mends:
        yield "fix", check.program


def _lines(check: CheckResult) -> set[tuple[str, int]]:
    return {(place.file, place.line) for place in check.places}


def _cause(record: Record, checks: list[CheckResult]) -> Cause:
    # An access that strays into another thread's part races too.
    strays = {line for each in checks if each.reason == "memory_error" for line in _lines(each)}

    def rank(check: CheckResult) -> tuple[object, ...]:
        # A check with lines has been watched failing, which says more than a rule's finding.
        # But a damaged heap crashes later, at a line that has no part in it.
        is_aftermath = check.reason == "crashed" and strays and strays.isdisjoint(_lines(check))
        seen_failing = bool(check.smallest and check.places) and not is_aftermath
        explains = bool(check.places and (check.explains or check.same_bug_as))
        races = explains and check.reason == "data_race" and strays.isdisjoint(_lines(check))
        place = record.checks.index(check)
        strays_too = check.reason == "data_race" and not races
        return not seen_failing, not races, not explains, check.kind != "core", strays_too, place

    names = {check.id for check in checks}
    held_up = names | {check.id for check in record.checks if check.blocked_by in names}
    untimed = (each.id for each in record.untimed if each.blocked_by in names and each.forfeited)
    cost = sum(lost(record.check_points.get(name)) for name in held_up)
    cost += sum(lost(record.benchmark_points.get(name)) for name in untimed)
    fix = record.suggested_fix
    mended = fix.places if fix and names & set(fix.mends) else []
    return Cause(sorted(checks, key=rank), cost, mended)
