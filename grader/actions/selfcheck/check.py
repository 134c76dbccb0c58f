"""Checking one hand-in, after first trying the input on which it failed last time."""

from collections.abc import Callable, Collection
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from grader.actions.selfcheck.focus import check_just
from grader.actions.selfcheck.last_failure import LastFailure
from grader.actions.selfcheck.last_findings import LastFindings
from grader.batch import Observer, grade_batch
from grader.intake import HandIn
from grader.judging import Plan
from grader.model.results import Failure, Record
from grader.util.seeds import PUBLIC_SEED


class SelfCheck(NamedTuple):
    record: Record
    last_input_fails: bool


def check(
    plan: Plan,
    hand_in: HandIn,
    observer: Observer,
    on_last_input: Callable[[str, Failure | None], None],
    *,
    just: Collection[str] = (),
    seed: int | None = None,
    timed: bool = True,
    again: bool = False,
    out: Path | None = None,
) -> SelfCheck:
    """`on_last_input` gets that input in words and its verdict, before the checks run.

    `just` names checks to run alone. Otherwise `out` is a run folder that keeps the record.
    Without either, unchanged code keeps its last verdicts, unless `again`.
    """
    last = LastFailure(plan, hand_in.path)
    plan = replace(plan, seed=seed or PUBLIC_SEED, preview=last.preview(on_last_input))
    if just:
        record = check_just(plan, hand_in, just)
    elif out:
        # Importing all that a run needs would delay every student's first verdict.
        from grader.actions.runs.grade import check_into_run

        record = check_into_run(out, plan, hand_in, observer, seed, timed)
    else:
        earlier = LastFindings(plan)
        (record,) = grade_batch(plan, [hand_in], observer, earlier, timed=timed, again=again)
    last.update(record)
    return SelfCheck(record, bool(last.verdict and last.verdict[1]))
