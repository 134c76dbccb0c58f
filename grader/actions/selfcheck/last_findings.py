"""Remembering what the checks found, so that unchanged code need not be checked again."""

from contextlib import suppress

from pydantic import ValidationError

from grader.actions.selfcheck.last_failure import cache_file
from grader.intake import HandIn
from grader.judging import Plan
from grader.model.results import Findings, Record
from grader.model.scoring import score
from grader.store.files import write_atomically
from grader.util.errors import MachineError


class LastFindings:
    """Times are never kept: whoever asks again wants them measured again."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan

    def earlier(self, hand_in: HandIn) -> Findings | None:
        try:
            path = cache_file(self._plan, hand_in.path, "findings")
            return Findings.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            return None

    def store(self, hand_in: HandIn, findings: Findings) -> Record:
        is_timed = findings.benchmarks or any(check.is_timing for check in findings.checks)
        if not (is_timed or findings.fault):
            path = cache_file(self._plan, hand_in.path, "findings")
            with suppress(OSError, MachineError):
                write_atomically(path, findings.model_dump_json(), durable=False)
        return score(findings, self._plan.course)
