"""Choosing the likeliest cause of an MPI failure, and finding its lines in the hand-in."""

from collections.abc import Sequence
from dataclasses import replace

from grader.model.results import Failure, Place
from grader.platforms.mpi.diagnosis import mismatches, stops
from grader.platforms.mpi.diagnosis.finding import Act, Finding, sentences
from grader.platforms.mpi.diagnosis.watching import Run, Watcher
from grader.platforms.places import frames_at, innermost
from grader.platforms.program import CaseT

DIAGNOSED = ("timeout", "crashed", "wrong_answer", "unreadable_output")
MOST_PLACES = 6


def explained(watcher: Watcher[CaseT], failure: Failure) -> Failure | None:
    run, plain = watcher.run(), watcher.program.executable.content
    if failure.reason == "crashed" and run.verdict is None and watcher.executable != plain:
        # Undefined behaviour may show only as the program was first built.
        watcher = replace(watcher, executable=plain)
        run = watcher.run()
    if not (findings := _findings(watcher, run, failure)):
        return None
    said = [finding.message for finding in findings if finding.message]
    if not findings[0].is_cause:
        said.insert(0, failure.message)
    elif failure.got is not None or failure.reason == "timeout":
        said.append(failure.message)
    update = {
        "message": " ".join(said),
        "places": _places(watcher, [act for finding in findings for act in finding.acts]),
        "explained": any(finding.is_cause for finding in findings),
    }
    return failure.model_copy(update=update)


def _findings(watcher: Watcher[CaseT], run: Run, failure: Failure) -> list[Finding]:
    """The likeliest cause comes first."""
    ranks, unfit = run.ranks, None
    if misfits := list(mismatches.misfits(ranks)):
        # A wrong datatype often does no harm, and must not hide the bug that does.
        mended = watcher.run({"PARGRADE_MEND": "1"})
        if mended.verdict is None:
            return [mismatches.unfit_buffer(misfits)]
        if _is_unchanged(run, mended):
            misfits = list(mismatches.misfits(mended.ranks))
        unfit = mismatches.unfit_buffer(misfits) if misfits else None
    mismatch = unfit or mismatches.disagreement(ranks)
    if failure.reason == "crashed" and (crash := stops.crash(ranks)):
        is_inside_mpi = any(rank.stop and rank.stop.call for rank in ranks)
        found = [mismatch, crash] if is_inside_mpi or not crash.is_cause else [crash, mismatch]
    elif rejection := stops.rejection(ranks):
        is_effect = any(rank.stop and rank.stop.how == "truncated" for rank in ranks)
        found = [mismatch if mismatch and is_effect else rejection]
    elif hang := stops.hang(ranks):
        found = [mismatch, hang]
    else:
        departure = stops.departure(ranks) if run.verdict and failure.got is None else None
        found = [mismatch or mismatches.skipped_collective(ranks) or departure]
    return list(filter(None, found))


def _is_unchanged(run: Run, mended: Run) -> bool:
    """Whether it fails in the same way with the datatypes that fit its variables."""
    before, after = (
        (
            each.verdict and (each.verdict.reason, each.verdict.message, each.verdict.got),
            mismatches.disagreement(each.ranks) is None,
        )
        for each in (run, mended)
    )
    return before == after


def _places(watcher: Watcher[CaseT], acts: Sequence[Act]) -> list[Place]:
    addresses = [address for act in acts for address in act.stack if address > 0]
    frames = frames_at(watcher.bench, watcher.executable, addresses)
    by_line: dict[Place, list[Act]] = {}
    for act in acts:
        stack = (frame for address in act.stack for frame in frames.get(address, []))
        if place := innermost(watcher.program.files, stack):
            by_line.setdefault(place, []).append(act)
    return [place.saying(sentences(there)) for place, there in by_line.items()][:MOST_PLACES]
