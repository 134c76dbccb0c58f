"""Running the checks of one built program."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Generic

from hypothesis.strategies import SearchStrategy, one_of

from grader.assignments.base import Assignment, Check
from grader.assignments.mistakes import AuthorError, authors_code, defined_at
from grader.judging.checking.patience import Patience
from grader.judging.checking.referee import Referee
from grader.judging.checking.search import draw
from grader.judging.checking.shrinking import OutOfBudgetError, shrink
from grader.model.course import Checking, CheckSettings
from grader.model.results import CheckResult, Counterexample, Failure, Repair
from grader.platforms.bench import Bench
from grader.platforms.program import CaseT, Program
from grader.platforms.rule import InconclusiveError, MissingToolError, UnjudgedError
from grader.util.errors import MachineError
from grader.util.seeds import derive

WITHOUT_AN_ANSWER = ("crashed", "wrong_answer", "unreadable_output")
FURTHER_RUNS = 8


@cache
def cases_for(check: Check[CaseT], settings: CheckSettings, seed: int) -> list[CaseT]:
    """Draw a check's cases, smallest first. They are the same for every student of a run."""
    with authors_code(where := defined_at(check.strata)):
        cases = draw(check.strata(settings.max_size or 0), settings.cases, derive(seed, check.id))
        for case in cases:
            case.describe()  # so that a mistake in it shows here
        cases.sort(key=lambda case: case.complexity)
    if not cases:
        raise AuthorError(where, f"no case could be drawn for the check {check.id}")
    return cases


class Checker(Generic[CaseT]):
    def __init__(
        self,
        assignment: Assignment[CaseT],
        program: Program[CaseT],
        bench: Bench,
        budget: Checking,
        reproducer: Callable[[CaseT], str],
    ) -> None:
        self._assignment = assignment
        self._program = program
        self._bench = bench
        self._budget = budget
        self._reproducer = reproducer
        self._patience = Patience(budget)
        self._has_answered = False
        self._verdicts: dict[CaseT, Failure | None] = {}
        self._diagnoses: dict[CaseT, Failure | None] = {}
        self._right: list[list[CaseT]] = []
        self._wrong: dict[str, CaseT] = {}
        self._lone: dict[str, tuple[Check[CaseT], CaseT, Failure]] = {}
        self._has_failed_core = False

    def run_all(
        self, checks: Sequence[tuple[Check[CaseT], CheckSettings]], seed: int
    ) -> list[CheckResult]:
        """Run the checks. A bug that shows only on one thread or rank costs just one edge check."""
        results = {check.id: self.run(check, settings, seed) for check, settings in checks}
        lone = [each for each in checks if each[0].id in self._lone]
        if not lone:
            return list(results.values())

        workers = self._assignment.task.workers
        teams = {c.id: max(map(workers, cases_for(c, settings, seed))) > 1 for c, settings in lone}
        charged, _ = min(lone, key=lambda e: (e[1].kind == "core", teams[e[0].id], e[1].weight))
        alone = f"fails only with a single {self._assignment.runs_on.workers}"
        for check, _ in lone:
            message = f'It {alone}, which is charged once, under "{charged.title}".'
            results[check.id] = results[check.id].model_copy(update={"message": message})
        failed = self._explained(results[charged.id], *self._lone[charged.id])
        hint = None if teams[charged.id] else failed.advice
        update = {"kind": "edge", "message": f"{failed.message} It {alone}.", "advice": hint}
        return list((results | {charged.id: failed.model_copy(update=update)}).values())

    def run(self, check: Check[CaseT], settings: CheckSettings, seed: int) -> CheckResult:
        """A check ends at its first failure. A flag is reported only if nothing fails.

        If a case cannot be judged here and no other fails, the check is skipped.
        """
        worst: tuple[CaseT, Failure] | None = None
        cases_run, unjudged, lone = 0, None, dict[CaseT, Failure]()
        for case in cases_for(check, settings, seed):
            try:
                failure = self._confirmed(case)
            except UnjudgedError as why:
                unjudged = unjudged or why
                continue
            cases_run += 1
            if failure and not failure.flagged and self._passes_in_company(case):
                lone[case] = failure
            elif failure:
                if not failure.flagged:
                    worst = case, failure
                    break
                worst = worst or (case, failure)
        if worst is None or worst[1].flagged:
            self._right.append([c for c in cases_for(check, settings, seed)[::-1] if c not in lone])
            if lone:
                self._lone[check.id] = check, *next(iter(lone.items()))
        elif worst[1].reason in ("wrong_answer", "crashed"):
            self._wrong[check.id] = worst[0]
        result = CheckResult(
            id=check.id,
            title=check.title,
            program=check.program,
            kind=settings.kind,
            status="passed",
            cases_run=cases_run,
        )
        if unjudged and (worst is None or worst[1].flagged):
            skipped = {"status": "skipped", "message": str(unjudged)}
            lacks_tool = isinstance(unjudged, MissingToolError)
            return result.model_copy(update={**skipped, "lacks_tool": lacks_tool})
        return self._explained(result, check, *worst) if worst else result

    def referee(self, results: Sequence[CheckResult]) -> Referee:
        """Make the referee that applies the rules after the checks have given these results."""
        lone = [case for _, case, failure in self._lone.values() if failure.reason == "crashed"]
        return Referee(results, self._right, self._wrong, lone[:1], cache(self._varies))

    def _passes_in_company(self, case: CaseT) -> bool:
        task = self._assignment.task
        if task.workers(case) > 1 or task.workers(pair := task.on_workers(case, 2)) == 1:
            return False
        with suppress(UnjudgedError):
            return (
                self._verdicts[pair] if pair in self._verdicts else self._confirmed(pair)
            ) is None
        return False

    def _varies(self, case: CaseT) -> bool:
        """Tell whether further runs of a failed case end differently."""
        program, first = self._program.isolated() or self._program, self._verdicts.get(case)
        with suppress(UnjudgedError):
            for attempt in range(1, 1 + FURTHER_RUNS):
                bench = replace(self._patience.applied_to(self._bench), attempt=attempt)
                again = program.judge(bench, case)
                if not (first and again) or (again.reason, again.got) != (first.reason, first.got):
                    return True
        return False

    def _explained(
        self, result: CheckResult, check: Check[CaseT], case: CaseT, failure: Failure
    ) -> CheckResult:
        smallest, its_failure = case, failure
        if cause := self._plainer_cause(case, failure):
            failure = its_failure = cause
        elif not failure.flagged and self._patience.may_shrink(failure):
            smallest, its_failure = self._smallest(check, case, failure)
        if not failure.flagged:
            its_failure = self._diagnosed(smallest, its_failure)
        # A check's hint is about its own kind of input, and so misleads if ordinary ones fail too.
        puzzling = failure.reason == "wrong_answer" and failure.got and not self._has_failed_core
        self._has_failed_core |= result.kind == "core" and not failure.flagged
        details = {
            "status": "flagged" if failure.flagged else "failed",
            "reason": failure.reason,
            "message": its_failure.message,
            "output": its_failure.output,
            "places": its_failure.places,
            "advice": check.advice if puzzling and not its_failure.explained else None,
            "reproducer": self._reproducer(smallest),
            "found": counterexample(case, failure),
            "smallest": counterexample(smallest, its_failure),
        }
        return result.model_copy(update=details)

    def _smallest(
        self, check: Check[CaseT], case: CaseT, failure: Failure
    ) -> tuple[CaseT, Failure]:
        judge = partial(self._judge_smaller, failure)
        # What a stand-in finds counts only if the program itself fails there in the same way.
        with suppress(OutOfBudgetError):
            if (quick := self._stand_in) and (alike := quick._judge_smaller(failure, case)):
                smallest, _ = quick._smallest(check, case, alike)
                if (found := judge(smallest)) and found.reason == failure.reason:
                    return smallest, found
        stages = self._assignment.smaller(case) or _own_stages(check, case)
        return shrink(case, failure, stages, judge, self._budget)

    @cached_property
    def _stand_in(self) -> "Checker[CaseT] | None":
        if not (found := self._program.stand_in(self._bench)):
            return None
        checker = Checker(self._assignment, *found, self._budget, self._reproducer)
        checker._patience = self._patience
        return checker

    def _diagnosed(self, case: CaseT, failure: Failure) -> Failure:
        if case not in self._diagnoses:
            self._diagnoses[case] = None
            with _without_consequences(self._bench):
                bench = self._patience.applied_to(self._bench)
                self._diagnoses[case] = self._program.diagnosed(bench, case, failure)
        return self._diagnoses[case] or failure

    def output_repairs(self) -> Sequence[Repair]:
        right = (case for case, failure in self._verdicts.items() if failure is None)
        if (case := next(right, None)) is None:
            return ()
        return self._program.output_repairs(self._bench, case)

    def _plainer_cause(self, case: CaseT, failure: Failure) -> Failure | None:
        if self._has_answered or failure.reason not in WITHOUT_AN_ANSWER:
            return None
        with suppress(UnjudgedError):
            return self._program.plainer_cause(
                self._patience.applied_to(self._bench), case, failure
            )
        return None

    def _judge_smaller(self, failure: Failure, case: CaseT) -> Failure | None:
        if case not in self._verdicts:
            if not self._patience.may_shrink(failure):
                raise OutOfBudgetError
            try:
                verdict = self._program.judge(self._patience.applied_to(self._bench), case)
            except UnjudgedError:
                raise OutOfBudgetError from None
            self._patience.note_shrinking(verdict)
            self._verdicts[case] = verdict
        return self._verdicts[case]

    def _confirmed(self, case: CaseT) -> Failure | None:
        """Judge a case. A failure counts only if it also shows in a process of its own."""
        bench = self._patience.applied_to(self._bench)
        isolated = self._program.isolated()
        if isolated and self._patience.hangs_in_a_row:  # the hang has ended the shared process
            failure = isolated.judge(bench, case)
        elif (failure := self._program.judge(bench, case)) and isolated:
            alone = isolated.judge(bench, case)
            if alone is None or alone.reason != failure.reason:
                self._program, self._verdicts = isolated, {}
            failure = alone
        self._verdicts[case] = failure
        self._patience.note(failure)
        self._has_answered |= failure is None or failure.got is not None
        return failure


@contextmanager
def _without_consequences(bench: Bench) -> Iterator[None]:
    """Ignore what goes wrong inside: it leaves no mark pending, sets no flag and cuts no limit."""
    ledger = bench.sandbox.ledger
    before = set(ledger.incidents), set(ledger.timed_out), dict(ledger.longest)
    try:
        with suppress(MachineError, UnjudgedError, InconclusiveError):
            yield
    finally:
        ledger.incidents, ledger.timed_out, ledger.longest = before


def _own_stages(check: Check[CaseT], case: CaseT) -> list[SearchStrategy[CaseT]]:
    largest = max(case.complexity[0], check.sizes[0]) if check.sizes else 0
    return [one_of(check.strata(largest)).filter(lambda each: each.complexity <= case.complexity)]


def counterexample(case: CaseT, failure: Failure) -> Counterexample:
    return Counterexample(
        case=case.model_dump(mode="json", exclude_defaults=True),
        size=case.complexity[0],
        input=case.describe(),
        failure=failure,
    )
