"""On this machine: check every hand-in, then time those that earned it, one at a time."""

from collections.abc import Collection, Sequence
from functools import partial

from grader.batch.backlog import Observer, ResultStore, sort_out
from grader.batch.passes import check_one, time_one
from grader.batch.pool import check_all, default_jobs
from grader.batch.resuming import keys_of
from grader.batch.venue import Venue
from grader.intake import HandIn
from grader.judging import Checked, Plan, Timer, due_benchmarks
from grader.judging.probing import with_versions
from grader.model.results import Findings, Record
from grader.model.scoring import score

# Further submissions are built again when their turn comes, so that memory stays level.
BUILDS_KEPT = 16


def grade_batch(
    plan: Plan,
    hand_ins: Sequence[HandIn],
    observer: Observer,
    results: ResultStore | None = None,
    *,
    jobs: int | None = None,
    timed: bool = True,
    again: bool = False,
    just: Collection[str] = (),
) -> list[Record]:
    """Check and time the hand-ins. Stored results that are still valid are kept, unless `again`.

    With `just`, these checks and benchmarks run again, and the other stored findings stay.
    """
    plan = with_versions(plan)
    keys, records = keys_of(plan), dict[str, Record]()

    def store(hand_in: HandIn, findings: Findings) -> Record:
        record = results.store(hand_in, findings) if results else score(findings, plan.course)
        records[hand_in.student] = record
        return record

    earlier = results if not again else None
    backlog = sort_out(plan, hand_ins, Venue.here(plan), earlier, store, timed, just)
    if not just:
        observer.keep(backlog.finished, checked=len(backlog.to_time))
    to_check, to_time = backlog.to_check, [(each, Checked(f)) for each, f in backlog.to_time]

    if to_check:
        observer.expect("checking", len(to_check))
    check = partial(check_one, keys, just)
    for hand_in, checked in check_all(check, plan, to_check, jobs or default_jobs(plan)):
        findings = checked.findings
        observer.advance("checking", store(hand_in, findings))
        if timed and due_benchmarks(plan, findings):
            programs = checked.programs if len(to_time) < BUILDS_KEPT else {}
            to_time.append((hand_in, Checked(findings, programs)))

    if to_time:
        observer.expect("timing", len(to_time))
    timer = Timer(plan)
    for hand_in, checked in to_time:
        findings = time_one(timer, plan, hand_in, checked)
        checked.programs.clear()
        observer.advance("timing", store(hand_in, findings))
    return [records[hand_in.student] for hand_in in hand_ins]
