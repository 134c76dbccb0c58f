"""Looking for one edit for each program that fails, until the time is up."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from itertools import chain, islice
from math import inf

from grader.intake import HandIn
from grader.intake.patches import diff_to
from grader.judging.benches import open_bench
from grader.judging.check_pass import read_hand_in
from grader.judging.fixing.candidates import Candidates
from grader.judging.fixing.edits import Edit
from grader.judging.fixing.flaw import Flaw, is_mendable
from grader.judging.fixing.source import Source
from grader.judging.fixing.trials import OutOfTimeError, Trials
from grader.judging.plan import Plan
from grader.judging.steps import with_time_spent
from grader.judging.timing.locks import claim_machine
from grader.model.results import Findings, Place, SuggestedFix
from grader.platforms.function_task import FunctionTask
from grader.sandbox import Files, Ledger

SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hpp", ".cuh")
# Anything larger is a library or a table.
MOST_SOURCE_BYTES = 40_000
# Several sandboxes run at once, since a short run mostly waits, above all for MPI to start.
SANDBOXES = 3


def with_suggested_fix(plan: Plan, hand_in: HandIn, findings: Findings) -> Findings:
    if not (
        plan.seeks_fixes and plan.course.fixing.seconds and any(map(is_mendable, findings.checks))
    ):
        return findings
    try:
        with claim_machine(plan.course.timing, alone=False):
            started, ledger = time.monotonic(), Ledger()
            fix = smallest_fix(plan, hand_in, findings, ledger)
    except Exception as error:  # the marks are known, and must not be lost for this
        note = f"The search for a fix broke off with {type(error).__name__}."
        return findings.model_copy(update={"notes": [*findings.notes, note]})
    findings = with_time_spent(findings, time.monotonic() - started, ledger)
    return findings.model_copy(update={"suggested_fix": fix})


def smallest_fix(
    plan: Plan, hand_in: HandIn, findings: Findings, ledger: Ledger
) -> SuggestedFix | None:
    deadline = time.monotonic() + plan.course.fixing.seconds
    original = files = read_hand_in(plan, hand_in).files
    places, mends = list[Place](), list[str]()
    programs = dict.fromkeys(c.program or "" for c in findings.checks if is_mendable(c))
    if not any(_sources(plan, files, name, bool(mends)) for name in programs):
        return None
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(SANDBOXES))
        benches = [stack.enter_context(open_bench(plan, ledger)) for _ in range(SANDBOXES)]
        # Only in the emulator can a kernel's switch be set.
        benches = [replace(bench, gpu=None) if bench.emulation else bench for bench in benches]
        for name in programs:
            flaw = Flaw(plan, name, [check for check in findings.checks if check.program == name])
            trials = Trials(flaw, hand_in, files, benches, threads, deadline)
            candidates = Candidates(_sources(plan, files, name, bool(mends)), trials)
            with suppress(OutOfTimeError):
                for edit, mended in islice(_proven(candidates, places), 1):
                    places += edit.places(files) if edit else []
                    files, mends = edit.applied(files) if edit else files, mends + mended
    if not (changed := {name: text for name, text in files.items() if text != original[name]}):
        return None
    return SuggestedFix(diff=diff_to(original, changed), places=places, mends=mends)


def _proven(
    candidates: Candidates, earlier: Sequence[Place]
) -> Iterator[tuple[Edit | None, list[str]]]:
    """Yield the edits that prove to be fixes, each with the checks that it mends.

    After another program's fix, first try no edit (they may share a file), then the same edit.
    """
    unhurried = replace(candidates.trials, deadline=inf)
    copies = chain([None], islice(candidates.like(earlier), 2)) if earlier else ()
    for trials, edits in ((unhurried, copies), (candidates.trials, candidates)):
        yield from ((edit, mended) for edit in edits if (mended := trials.mended_by(edit)))


def _sources(plan: Plan, files: Files, program: str, only_its_own: bool) -> list[Source]:
    """Parse the files that may be edited. Shared ones may be only until a program is fixed."""
    assignment = plan.assignment
    own = assignment.method(program).solutions(files)
    mains = {
        name for each in assignment.programs for name in assignment.method(each).solutions(files)
    }
    names = own if only_its_own else [n for n in files if n in own or n not in mains]
    return [
        Source(name, files[name], skips_main=isinstance(assignment.task, FunctionTask))
        for name in names
        if name.lower().endswith(SUFFIXES) and len(files[name]) <= MOST_SOURCE_BYTES
    ]
