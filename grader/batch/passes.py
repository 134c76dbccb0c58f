"""Checking or timing one hand-in. A fault in the grader leaves its marks pending."""

import traceback
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from grader.batch.rechecking import rechecked
from grader.intake import HandIn
from grader.judging import Checked, Plan, Timer, check_hand_in
from grader.judging.check_pass import blank_findings
from grader.judging.fixing import with_suggested_fix
from grader.judging.probing import prove_toolchain
from grader.judging.slowness import with_modelled_diagnosis
from grader.model.results import Findings, Keys
from grader.util.errors import GraderError
from grader.util.text import printable


class ToCheck(NamedTuple):
    hand_in: HandIn
    earlier: Findings | None = None
    """These stored findings are given if only some checks are to run again."""


def check_one(keys: Keys, just: Collection[str], plan: Plan, work: ToCheck) -> Checked:
    hand_in, earlier = work
    try:
        if earlier:
            return Checked(rechecked(plan, hand_in, earlier, just, keys))
        checked = check_hand_in(plan, hand_in)
        checked = replace(checked, findings=with_suggested_fix(plan, hand_in, checked.findings))
        checked = replace(checked, findings=with_modelled_diagnosis(plan, checked))
    except Exception as error:
        checked = Checked(_with_fault(plan, blank_findings(plan, hand_in), error))
    return replace(checked, findings=checked.findings.model_copy(update={"keys": keys}))


def time_one(timer: Timer, plan: Plan, hand_in: HandIn, checked: Checked) -> Findings:
    try:
        return timer.time(hand_in, checked)
    except Exception as error:
        return _with_fault(plan, checked.findings, error)


def _with_fault(plan: Plan, findings: Findings, error: Exception) -> Findings:
    """Leave this student's marks pending. If the machine is broken for all, end the batch."""
    prove_toolchain(plan)
    known = isinstance(error, GraderError)
    fault = str(error) if known else "".join(traceback.format_exception(error))
    return findings.model_copy(update={"fault": printable(fault)})
