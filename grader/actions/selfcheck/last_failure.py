"""Remembering a hand-in's failing input, so that the next check can try it first."""

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from grader.judging import Plan
from grader.judging.plan import Preview
from grader.model.results import Failure, Record
from grader.reports.causes import by_urgency
from grader.store.files import write_atomically
from grader.util.caching import cache_folder
from grader.util.errors import MachineError


def cache_file(plan: Plan, hand_in: Path, topic: str) -> Path:
    key = hashlib.sha256(os.fsencode(f"{plan.name} {hand_in}")).hexdigest()[:32]
    return cache_folder() / f"{key}-{topic}.json"


class LastFailure:
    """It is only a convenience, so a cache that cannot be read or written is passed over."""

    def __init__(self, plan: Plan, hand_in: Path) -> None:
        self._plan, self._path = plan, cache_file(plan, hand_in, "failure")
        self.verdict: tuple[str, Failure | None] | None = None
        """The input in words, and what came of trying it."""

    def preview(self, show: Callable[[str, Failure | None], None]) -> Preview | None:
        try:
            kept = json.loads(self._path.read_bytes())
            program, case = kept["program"], self._plan.assignment.case_type(**kept["case"])
        except (OSError, ValueError, LookupError, TypeError):
            return None
        if program not in self._plan.assignment.programs or self._plan.obstacle:
            return None

        def report(failure: Failure | None) -> None:
            several = len(self._plan.assignment.programs) > 1
            self.verdict = f"{program}, " * several + case.describe(), failure
            show(*self.verdict)

        return Preview(program, case, report)

    def update(self, record: Record) -> None:
        failed = next((check for check in by_urgency(record) if check.smallest), None)
        with suppress(OSError, MachineError):
            if failed and failed.smallest:
                kept = {"program": failed.program, "case": failed.smallest.case}
                write_atomically(self._path, json.dumps(kept), durable=False)
            elif self.verdict and not self.verdict[1]:
                self._path.unlink()
