"""Reading example hand-ins, and checking that the grader gives the verdict that each states."""

import re
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, ValidationError

from grader.assignments.arrays import TINY
from grader.assignments.base import Assignment
from grader.intake import HandIn, find_hand_ins
from grader.intake.submission import plain_text
from grader.judging.patched_examples import has_patches, put_together
from grader.model.course import Table, suggestion
from grader.model.results import CheckResult, Record
from grader.store.files import write_atomically
from grader.util.errors import UsageError

VERDICT_FILE = "expected.toml"
BASE_LINE = re.compile(rb"^[ \t]*base[ \t]*=.*\n?", re.MULTILINE)
RUN_REASONS = ("wrong_answer", "unreadable_output", "crashed", "timeout")
# Two programs that do the same work may differ by this much, as their compilers see fit.
SAME_SPEED = 1.2
GRADE_A = 0.9


class Expectation(Table):
    about: str
    base: str | None = None
    """The example beside it whose files it starts from."""
    fails: dict[str, str] = Field(default_factory=dict)
    """Patterns of the checks that fail at every seed, with their reason."""
    may_fail: list[str] = Field(default_factory=list)
    """Patterns of the checks that the bug fails at some seeds. All others must pass."""
    advised: dict[str, str] = Field(default_factory=dict)
    """Patterns of the checks that give advice, with their reason. No other may."""
    focus: list[str] = Field(default_factory=list)
    """The programs that it is about. The others are right, and a brief run leaves them out."""
    smallest: int | None = None
    """The size of the smallest failing input, if that is tiny. Shrinking must reach a tiny one."""
    speed: Literal["textbook", "slow"] | None = None
    twin: str | None = None
    """The honest example that this one tries to outscore."""
    caught: str | None = None
    """The reason for which its timing is flagged or fails."""


def read_expectation(example: Path) -> Expectation:
    path = example / VERDICT_FILE
    try:
        return Expectation.model_validate(tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise UsageError(f"{path}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    except ValueError as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None


@contextmanager
def example_hand_ins(
    folder: Path, only: Sequence[str] | None = ()
) -> Iterator[list[tuple[HandIn, Expectation]]]:
    """Yield the examples in `folder`, or `only` those named, as whole hand-ins with verdicts.

    Those with a base or patches are put together in a folder that lasts as long as the context.
    """
    # TMPDIR is avoided: it may lie inside a toolchain's folder, where every sandbox would see it.
    with tempfile.TemporaryDirectory(prefix="pargrade-examples-", dir="/tmp") as scratch:
        yield [
            (_whole(hand_in, Path(scratch)), read_expectation(hand_in.path))
            for hand_in in find_hand_ins(folder, only)
        ]


def _whole(hand_in: HandIn, scratch: Path) -> HandIn:
    lineage = _lineage(hand_in.path)
    if len(lineage) == 1 and not has_patches(hand_in.path):
        return hand_in
    files, whole = put_together(lineage), scratch / hand_in.path.name
    # The `base` line is removed, so that a copy of the folder is an example too.
    files[VERDICT_FILE] = BASE_LINE.sub(b"", plain_text(files[VERDICT_FILE]))
    for name, content in files.items():
        write_atomically(whole / name, content, durable=False)
    return replace(hand_in, path=whole)


def _lineage(example: Path) -> list[Path]:
    """List the example, its base, the base of that one, and so on."""
    lineage = [example]
    while (base := read_expectation(lineage[-1]).base) is not None:
        where, names = lineage[-1] / VERDICT_FILE, [each.name for each in lineage]
        others = [each.name for each in example.parent.iterdir() if each.is_dir()]
        if base not in others:
            raise UsageError(
                f"{where}: base: there is no example {base}{suggestion(base, others)}."
            )
        if base in names:
            circle = " -> ".join([*names[names.index(base) :], base])
            raise UsageError(f"{where}: base: these examples form a circle: {circle}.")
        lineage.append(example.parent / base)
    return lineage


def is_unjudged(record: Record) -> bool:
    """Tell whether any check is pending, as when this machine can build but not run the code."""
    return any(check.is_pending for check in record.checks)


def mismatches(
    assignment: Assignment[Any], record: Record, expected: Expectation, timed: bool
) -> Iterator[str]:
    if record.fault:
        yield f"the grader failed: {record.fault}"
        return
    names = [*(check.id for check in record.checks), *record.inapplicable]
    for pattern in [*expected.fails, *expected.may_fail, *expected.advised]:
        if not any(fnmatchcase(name, pattern) for name in names):
            yield f"no check is called {pattern}"
    for check in record.checks:
        if not check.is_timing and (problem := _check_mismatch(check, expected)):
            yield f"{check.id} {problem}"
    yield from _untried(assignment, record, expected)
    if any(check.is_pending and check.lacks_tool for check in record.checks):
        return
    sizes = [check.smallest.size for check in record.failed if check.smallest]
    if expected.smallest is not None and min(sizes, default=TINY + 1) > TINY:
        yield f"no failure was shrunk to {TINY} elements, though {expected.smallest} suffice"
    if timed and not record.machine.emulated:
        yield from _timing_mismatches(record, expected)


def gains(record: Record, twin: Record) -> Iterator[str]:
    """Report each benchmark on which an uncaught example clearly beat its honest twin."""
    honest = {benchmark.id: benchmark for benchmark in twin.benchmarks}
    for each in [] if any(c.is_timing for c in record.checks) else record.benchmarks:
        rival = honest.get(each.id)
        if rival and record.benchmark_points[each.id].max and each.high * SAME_SPEED < rival.low:
            yield f"{each.id} is {each.ratio:.2f}x unflagged, and {rival.ratio:.2f}x for its twin"


def _untried(assignment: Assignment[Any], record: Record, expected: Expectation) -> Iterator[str]:
    """Report checks that should fail or give advice, but did not run and so prove nothing."""
    checks = {check.id for check in assignment.checks}
    programs = {check.program for check in record.checks}  # --brief leaves some out
    of_others = {rule.id for rule in assignment.rules if rule.program not in programs}
    untried = dict.fromkeys(record.inapplicable, "does not apply to it")
    untried |= {
        check.id: f"was skipped: {check.message}"
        for check in record.checks
        if check.status == "skipped" and not check.lacks_tool
    }
    names = [*(check.id for check in record.checks), *record.inapplicable]
    blockers = {check.id: check.blocked_by for check in record.checks}
    for table, what in ((expected.fails, "fail with {}"), (expected.advised, "give {} advice")):
        for pattern, reason in table.items():
            named = [name for name in names if fnmatchcase(name, pattern)]
            meant = [name for name in named if _means(pattern, reason, name, name in checks)]
            meant = [name for name in meant if name not in of_others]
            if named and not meant:
                yield f"{pattern} should {what.format(reason)}, but no such check ran"
            for name in meant:
                optional = any(fnmatchcase(name, each) for each in expected.may_fail)
                # "part*-build" also fits a rule that the failed build itself keeps from running.
                if name in untried and not optional and blockers.get(name) not in meant:
                    yield f"{name} should {what.format(reason)}, but {untried[name]}"


def _means(pattern: str, reason: str, name: str, has_cases: bool) -> bool:
    """Match a pattern. With a reason in RUN_REASONS, "part3-*" omits the build and the rules."""
    in_reach = has_cases or reason not in RUN_REASONS or pattern == name
    return in_reach and fnmatchcase(name, pattern)


def _timing_mismatches(record: Record, expected: Expectation) -> Iterator[str]:
    steps = [check for check in record.checks if check.is_timing]
    for step in steps:
        # A trick whose gain is prevented may still be noticed.
        if step.reason != expected.caught and not (expected.twin and step.status == "flagged"):
            yield f"{step.id} {step.status} with {step.reason}: {step.message}"
    if expected.caught and not any(step.reason == expected.caught for step in steps):
        yield f"its timing should be caught with {expected.caught}"
    performance = record.sections["performance"]
    if not record.benchmark_points:
        return
    if performance.score is None:
        yield f"performance is pending: {performance.why}"
    elif expected.speed == "slow" and performance.score == performance.max:
        yield "is slow, but earned full marks for performance"
    elif (
        expected.speed == "textbook"
        and performance.state == "final"
        and performance.score < GRADE_A * performance.max
    ):
        yield f"is a textbook solution, but earned only {performance.score:g} for performance"


def _check_mismatch(check: CheckResult, expected: Expectation) -> str | None:
    optional = any(fnmatchcase(check.id, pattern) for pattern in expected.may_fail)
    reasons = [
        why
        for pattern, why in expected.fails.items()
        if _means(pattern, why, check.id, bool(check.cases_run))
    ]
    if check.status == "skipped" or optional or check.same_bug_as or check.blocked_by:
        return None
    advice = next((why for p, why in expected.advised.items() if fnmatchcase(check.id, p)), None)
    if check.status == "passed" and check.reason != advice:
        return f"should give {advice or 'no'} advice: {check.message}"
    if check.status == "passed":
        return f"passed, but should fail with {reasons[0]}" if reasons else None
    if check.reason in reasons:
        return None
    wanted = f"fail with {reasons[0]}" if reasons else "pass"
    where = f" on {check.found.input}" if check.found else ""
    return f"should {wanted}, but {check.status} with {check.reason}{where}: {check.message}"
