"""Building and running edits of one program, and proving one."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from grader.intake import HandIn
from grader.judging.check_pass import check_program
from grader.judging.checking.checker import cases_for
from grader.judging.fixing.edits import Edit
from grader.judging.fixing.flaw import Flaw
from grader.judging.fixing.switching import Switched
from grader.judging.proving import samples_of
from grader.platforms.bench import Bench
from grader.platforms.compiled import Compiled
from grader.platforms.program import Case
from grader.platforms.rule import InconclusiveError, UnjudgedError
from grader.sandbox import Files
from grader.util.seeds import derive

# An edit may make a loop endless, so its first run gets little more time than the original's.
STRETCH, SPARE_SECONDS, MOST_SECONDS, INSTRUCTIONS_PER_NUMBER = 2, 0.15, 1.5, 2000
# If the original hangs, so do most edits, and its time says nothing of a mended program's.
SECONDS_AFTER_A_HANG = 0.4
# These bound a case's extra time, in time limits. Switches slow larger inputs down too much, and
# the largest are slow anyway.
MOST_WITH_SWITCHES, LENGTHY = 0.3, 3


class OutOfTimeError(Exception):
    pass


@dataclass
class Trials:
    flaw: Flaw
    hand_in: HandIn
    files: Files
    benches: Sequence[Bench]
    threads: ThreadPoolExecutor
    """There is one thread for each sandbox in `benches`."""
    deadline: float

    def built(self, files: Files) -> object:
        self._mind_the_time()
        return self.flaw.plan.assignment.build(self.benches[0], files, self.flaw.program).made

    def helps(self, edit: Edit) -> bool | None:
        """Tell whether the edit passes the cases that failed, or None if it does not build."""
        if not isinstance(program := self.built(edit.applied(self.files)), Compiled):
            return None
        return self._passes(program, self.flaw.failing)

    def passing(self, switched: Switched, edits: Sequence[Edit]) -> Iterator[Edit]:
        """Yield the edits that pass some cases of every check, in the order given."""
        extra_time, (first, *rest) = self.flaw.plan.assignment.task.extra_time, self.flaw.probes
        probes = [first, *(case for case in rest if extra_time(case) < MOST_WITH_SWITCHES)]
        started, untried = time.monotonic(), iter(edits)
        self._stopper(switched, [first], MOST_SECONDS, self.benches[0], None)
        taken = time.monotonic() - started
        seconds = STRETCH * taken + SPARE_SECONDS if taken < MOST_SECONDS else SECONDS_AFTER_A_HANG
        while some := list(islice(untried, len(self.benches))):
            self._mind_the_time()
            stopper = partial(self._stopper, switched, list(probes), seconds)
            for edit, case in zip(
                some, list(self.threads.map(stopper, self.benches, some)), strict=True
            ):
                if case is None:
                    yield edit
                elif case in probes[2:]:  # what has stopped one edit may stop the next
                    probes.insert(1, probes.pop(probes.index(case)))

    def mended_by(self, edit: Edit | None) -> list[str]:
        """List the checks and rules that the edit mends, or none if it fails on fresh cases.

        An edit that breaks a rule mends nothing either.
        """
        flaw, bench, name = self.flaw, self.benches[0], self.flaw.program
        program = self.built(edit.applied(self.files) if edit else self.files)
        if not isinstance(program, Compiled) or not self._passes(program, flaw.failing):
            return []
        checking = flaw.plan.course.checking.model_copy(update={"shrink_runs": 0})
        course = flaw.plan.course.model_copy(update={"checking": checking})
        marked = {check.id for check in flaw.checks if check.kind != "advice"}
        fresh = replace(flaw.plan, seed=derive(flaw.plan.seed, "fix"), course=course)
        fresh = fresh.narrowed(marked - (lengthy := self._lengthy_checks()))
        judges = fresh.assignment.judges(bench, name, {name: program}, samples_of(fresh, name))
        # The rule that it failed comes first, since most edits do not satisfy it.
        for rule, _ in fresh.rules_of(name):
            with suppress(InconclusiveError, UnjudgedError):
                if (
                    rule.id in {c.id for c in flaw.rules}
                    and judges[rule.name](flaw.probes[:4]).accuses
                ):
                    return []
        results = check_program(fresh, self.hand_in, bench, name, program, judges)[0]
        if not all(map(flaw.allows, results)):
            return []
        passed = {each.id for each in results if each.status == "passed"} | lengthy
        lost = (c for c in flaw.checks if c.id in passed and (c.status == "failed" or c.blocked_by))
        return [check.id for check in lost if self._passes(program, flaw.cases_of([check]))]

    def _lengthy_checks(self) -> set[str]:
        """Return the very slow edge checks. Of these, only a case that failed is run again."""
        plan = self.flaw.plan
        return {
            check.id
            for check, settings in plan.checks_of(self.flaw.program)
            if settings.kind == "edge"
            and min(map(plan.assignment.task.extra_time, cases_for(check, settings, plan.seed)))
            > LENGTHY
        }

    def _passes(self, program: Compiled[Any], cases: Sequence[Case]) -> bool:
        for case in cases:
            with suppress(UnjudgedError):
                if (failure := program.judge(self.benches[0], case)) and not failure.flagged:
                    return False
        return True

    def _stopper(
        self,
        switched: Switched,
        cases: Sequence[Case],
        seconds: float,
        bench: Bench,
        edit: Edit | None,
    ) -> Case | None:
        """Return the first case that fails. Later timeouts are excused, as switches cost time."""
        assignment, executable = self.flaw.plan.assignment, switched.with_on(edit)
        program = assignment.compiled(self.flaw.program, self.files, executable)
        assert isinstance(program, Compiled)
        brief = {"instructions_per_number": INSTRUCTIONS_PER_NUMBER}
        bench = replace(
            bench, emulation=bench.emulation and bench.emulation.model_copy(update=brief)
        )
        for at, case in enumerate(cases):
            try:
                failure = program.judge(
                    bench.giving_up_after(MOST_SECONDS if at else seconds), case
                )
            except UnjudgedError:
                return None if at else case
            if failure and not failure.flagged:
                return None if at and failure.reason == "timeout" else case
        return None

    def _mind_the_time(self) -> None:
        if time.monotonic() > self.deadline:
            raise OutOfTimeError
