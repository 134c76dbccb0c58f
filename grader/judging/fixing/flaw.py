"""What a fix must mend in one program, and the cases and lines that show it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from grader.judging.checking.checker import cases_for
from grader.judging.plan import Plan
from grader.model.results import CheckResult
from grader.platforms.program import Case

MENDABLE_RULES = ("data_race", "memory_error")
# The least number that no longer fits a char, which is the narrowest type.
LEAST_OVERFLOW = 128


def is_mendable(check: CheckResult) -> bool:
    has_a_lead = check.smallest is not None or check.reason in MENDABLE_RULES
    return check.status == "failed" and has_a_lead


class Flaw:
    """A flaw is all the core checks that fail, or else the first failed edge check or rule."""

    def __init__(self, plan: Plan, program: str, checks: Sequence[CheckResult]) -> None:
        self.plan, self.program, self.checks = plan, program, checks
        failed = list(filter(is_mendable, checks))
        first = [check for check in failed if check.kind == "core"] or failed[:1]
        self.rules = [c for c in failed if not c.smallest and (c in first or c.explains)]
        self.targets = [*first, *self.rules]
        self.failing = self.cases_of(first)
        self.probes = list(dict.fromkeys([*self.failing, *self._ordinary_cases()]))

    def has(self, reason: str) -> bool:
        return any(check.reason == reason for check in self.targets)

    @property
    def has_large_numbers(self) -> bool:
        """Whether each smallest failure has a number that may not fit, in its input or answers."""
        shown = (check.smallest for check in self.targets if check.smallest)
        texts = (f"{each.input} {each.failure.expected} {each.failure.got}" for each in shown)
        return all(map(_has_a_large_number, texts))

    def lines(self, file: str, reason: str | None = None) -> list[int]:
        found = (check for check in self.targets if reason in (None, check.reason))
        return sorted({place.line for each in found for place in each.places if place.file == file})

    def cases_of(self, checks: Iterable[CheckResult]) -> list[Case]:
        """Return the inputs that these checks fail on, the smallest first."""
        found = (each for check in checks for each in (check.smallest, check.found) if each)
        cases = (self.plan.assignment.case_type.model_validate(each.case) for each in found)
        return sorted(dict.fromkeys(cases), key=lambda case: case.complexity)

    def allows(self, now: CheckResult) -> bool:
        """Tell whether a fixed program may have this result. It may keep a lesser, older flaw."""
        before = next((check for check in self.checks if check.id == now.id), None)
        if now.status == "passed" or before is None:
            return now.status == "passed"
        if now.kind == "core" or before in self.targets:
            return now.status == before.status != "failed" and not now.blocked_by
        if before.status == "skipped" and before.blocked_by:
            return now.reason not in MENDABLE_RULES
        return now.status == before.status

    def _ordinary_cases(self) -> Iterator[Case]:
        """Yield about two cases of each check that a fix must pass."""
        spared = {c.id for c in self.checks if c.status != "passed" and c not in self.targets}
        for check, settings in self.plan.checks_of(self.program):
            cases = cases_for(check, settings, self.plan.seed)
            if check.id not in spared:
                yield from cases[len(cases) // 3 :: max(1, len(cases) // 2)]


def _has_a_large_number(text: str) -> bool:
    numbers = re.findall(r"\d+", text)
    return bool(re.search(r"\d(e|,\d{3})|inf|nan", text)) or any(
        float(each) >= LEAST_OVERFLOW for each in numbers
    )
