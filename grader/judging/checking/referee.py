"""Applying the rules to one built program, after its checks, so that no bug is charged twice."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from grader.model.course import RuleSettings
from grader.model.results import CheckResult, Place
from grader.platforms.program import Case
from grader.platforms.rule import (
    InconclusiveError,
    Judge,
    MissingToolError,
    Rule,
    Ruling,
    UnjudgedError,
)

MOST_PLACES = 10

# This many passing cases are tried, to see whether a finding is specific to the failed ones.
CONTROLS = 3


class Refereed(NamedTuple):
    result: CheckResult
    notes: Sequence[str] = ()


@dataclass
class Referee:
    checks: Sequence[CheckResult]
    right: Sequence[Sequence[Case]]
    """The cases of each check that passed, the largest first."""
    wrong: Mapping[str, Case]
    """For each check with a wrong answer or a crash, a case that shows it."""
    lone: Sequence[Case]
    """At most one case, which crashes only on a single thread or rank."""
    varies: Callable[[Any], bool]
    """This tells whether further runs of a failed case end differently."""
    _charged: dict[tuple[str, int], str] = field(default_factory=dict)

    def apply(self, rule: Rule, settings: RuleSettings, judge: Judge) -> Refereed:
        blank = CheckResult(
            id=rule.id, title=rule.title, program=rule.program, kind=settings.kind, status="skipped"
        )
        core = [check for check in self.checks if check.kind == "core"]
        # Otherwise an empty function would earn marks for being silent and free of races.
        blocker = core[0].id if core and all(each.status == "failed" for each in core) else None
        in_turn = filter(None, chain.from_iterable(zip_longest(*self.right)))
        passing = [] if blocker else list(in_turn)[: settings.cases]
        try:
            ruling, explained = self._ruling(rule, judge, passing, is_blocked=bool(blocker))
        except UnjudgedError as missing:
            if not blocker:
                lacks_tool = isinstance(missing, MissingToolError)
                return Refereed(
                    blank.model_copy(update={"message": str(missing), "lacks_tool": lacks_tool})
                )
            ruling = None
        if ruling is None:
            why = "no core check passed"
            return Refereed(blank.model_copy(update={"message": why, "blocked_by": blocker}))
        result = _recorded(blank, rule, ruling).model_copy(update={"explains": explained})
        if blocker:
            result = result.model_copy(update={"blocked_by": blocker})
        elif result.status == "failed":
            same_bug = explained[0] if explained else self._charge(rule, ruling.places)
            result = result.model_copy(update={"same_bug_as": same_bug})
        return Refereed(result, ruling.notes)

    def _ruling(
        self, rule: Rule, judge: Judge, passing: Sequence[Case], is_blocked: bool
    ) -> tuple[Ruling | None, list[str]]:
        """Return the rule's ruling, and the failed checks that its finding explains."""
        usual = None if is_blocked else _asked(judge, passing)
        if not rule.explains_failures:
            return usual, []
        found = {check: _asked(judge, [case]) for check, case in self.wrong.items()}
        found = {check: ruling for check, ruling in found.items() if ruling.accuses}
        first = usual if usual and usual.accuses else next(iter(found.values()), None)
        if first is None:
            lone = _asked(judge, self.lone) if self.lone else None
            return lone if lone and lone.accuses else usual, []
        controls = (_asked(judge, [case]) for case in passing[:CONTROLS])
        is_selective = cache(lambda: any(c.is_elsewhere or not c.reason for c in controls))
        crashes = {check.id for check in self.checks if check.reason == "crashed"}

        def is_cause(check: str, ruling: Ruling) -> bool:
            """Tell whether the finding explains this failure. One seen on all inputs may not."""
            if ruling.is_elsewhere or _lines(ruling.places).isdisjoint(_lines(first.places)):
                return False
            if is_blocked or check in crashes:
                return True
            is_race = ruling.reason == "data_race"
            return (not is_race and is_selective()) or self.varies(self.wrong[check])

        explained = [check for check, ruling in found.items() if is_cause(check, ruling)]
        return found[explained[0]] if explained else first, explained

    def _charge(self, rule: Rule, places: Sequence[Place]) -> str | None:
        """Charge these lines to the rule. If all were charged before, return the earlier rule."""
        owners = [self._charged.setdefault(line, rule.id) for line in sorted(_lines(places))]
        return owners[0] if owners and rule.id not in owners else None


def _asked(judge: Judge, cases: Sequence[Case]) -> Ruling:
    try:
        return judge(cases)
    except InconclusiveError as error:
        return error.ruling


def _lines(places: Sequence[Place]) -> set[tuple[str, int]]:
    return {(place.file, place.line) for place in places}


def _recorded(blank: CheckResult, rule: Rule, ruling: Ruling) -> CheckResult:
    kept = ruling.reason is None or blank.kind == "advice"
    details = {
        "status": "passed" if kept else "failed" if ruling.certain else "flagged",
        "reason": ruling.reason if ruling.accuses or not kept else None,
        "message": ruling.evidence,
        "output": ruling.output,
        "places": list(ruling.places[:MOST_PLACES]),
        "advice": (ruling.advice or rule.advice) if ruling.accuses else None,
    }
    return blank.model_copy(update=details)
