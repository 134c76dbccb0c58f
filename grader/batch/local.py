"""On this machine: check every hand-in, then time those that earned it, one at a time."""

from collections.abc import Collection, Sequence
from contextlib import closing
from functools import partial

from grader.batch.backlog import Observer, ResultStore, sort_out
from grader.batch.passes import check_one, time_one
from grader.batch.pool import check_all, default_jobs
from grader.batch.resuming import keys_of
from grader.batch.shelf import Shelf
from grader.batch.venue import Venue
from grader.intake import HandIn
from grader.judging import Checked, Plan, Timer, due_benchmarks
from grader.judging.probing import with_versions
from grader.model.results import Findings, Record
from grader.model.scoring import score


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
    to_check, to_time = backlog.to_check, list(backlog.to_time)

    with closing(Shelf()) as shelf:
        if to_check:
            observer.expect("checking", len(to_check))
        check = partial(check_one, keys, just)
        for hand_in, checked in check_all(check, plan, to_check, jobs or default_jobs(plan)):
            observer.advance("checking", store(hand_in, checked.findings))
            if timed and due_benchmarks(plan, checked.findings):
                shelf.put(hand_in.student, checked.programs)
                to_time.append((hand_in, checked.findings))

        if to_time:
            observer.expect("timing", len(to_time))
        timer = Timer(plan)
        for hand_in, findings in to_time:
            checked = Checked(findings, shelf.take(hand_in.student))
            observer.advance("timing", store(hand_in, time_one(timer, plan, hand_in, checked)))
    return [records[hand_in.student] for hand_in in hand_ins]
