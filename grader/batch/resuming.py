"""Telling which earlier findings still hold, so that a second run grades only what changed."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

from grader.batch.venue import Venue
from grader.intake import HandIn, HandInError, hand_in_hash
from grader.judging import Plan
from grader.judging.check_pass import read_hand_in, untimed_after
from grader.judging.evidence import gather_evidence
from grader.judging.fingerprint import fingerprint
from grader.model.results import CheckResult, Findings, Keys
from grader.sandbox import WEAK_SANDBOXES
from grader.util.errors import MachineError

# Scoring reads these afresh, and nothing that is measured depends on them.
SCORING_ONLY = {"weight", "deduct", "full_marks", "no_marks", "noisy", "neighbours"}
WAITING_ONLY = {"lock_folder", "wait_seconds"}


def keys_of(plan: Plan) -> Keys:
    course, settings = plan.course, plan.settings
    # A program may have reached past a weak sandbox, so its results never join those of another.
    weak = course.sandbox.name if course.sandbox.name in WEAK_SANDBOXES else None
    checks = _hash(
        fingerprint(plan.name, course.path),
        [plan.name, plan.seed, weak],
        # Another folder or image may bring a header or a library, with the same compiler.
        [course.sandbox.toolchains, course.sandbox.image, course.sandbox.apptainer_image.name],
        *(course.hand_ins, course.building, course.checking, settings.limits),
        plan.emulation,
    )
    each = {n: _hash(s)[:8] for n, s in (settings.enabled_checks | settings.enabled_rules).items()}
    scored = {name: bool(each.weight) for name, each in settings.enabled_benchmarks.items()}
    timing = _hash(
        [checks, scored],
        *(course.timing, settings.enabled_benchmarks, settings.scaling),
    )
    return Keys(checks=checks, each=each, timing=timing)


def still_valid(
    plan: Plan, hand_in: HandIn, earlier: Findings, keys: Keys, venue: Venue, timed: bool
) -> Findings | None:
    """Return the earlier findings, less any outdated timing, or None if all must be redone."""
    if earlier.keys is None or not earlier.checks or venue.should_check_again(plan, earlier):
        return None
    if (earlier.keys.checks, earlier.keys.each) != (keys.checks, keys.each):
        return None
    try:
        news = _beside_the_code(plan, hand_in, earlier)
    except (OSError, HandInError, MachineError):
        news = None
    if news is None:
        return None
    checks = [_reproducible(plan, hand_in, check) for check in earlier.checks]
    place = {"hand_in": hand_in.shown_path, "preparation": hand_in.preparation}
    findings = earlier.model_copy(update={**news, **place, "checks": checks})
    outdated = earlier.keys.timing != keys.timing or venue.should_time_again(plan, earlier)
    if not (earlier.fault or (timed and outdated and not (plan.host.no_gpu and earlier.timed_on))):
        return findings
    checks = [check for check in checks if not check.is_timing]
    untimed = untimed_after(plan, checks, earlier.machine.emulated)
    fresh: dict[str, object] = {"benchmarks": [], "untimed": untimed}
    return findings.model_copy(
        update=fresh | {"checks": checks, "scaling": None, "fault": None, "keys": keys}
    )


def _beside_the_code(plan: Plan, hand_in: HandIn, earlier: Findings) -> dict[str, object] | None:
    """Return the fields to update if the code is unchanged, and None otherwise.

    A report that is handed in later must not change a timed score.
    """
    # A file's suffix decides its language.
    renamed = Path(earlier.hand_in).name != Path(hand_in.shown_path).name
    sha256 = None if hand_in.refusal else hand_in_hash(hand_in.path, plan.course.hand_ins)
    if sha256 and sha256 == earlier.sha256 and not renamed:
        return {}
    submission = read_hand_in(plan, hand_in)
    if submission.code_sha256 != earlier.code_sha256 or not earlier.documentation:
        return None
    deliverables, warnings = plan.assignment.deliverables, earlier.documentation.warnings
    evidence = gather_evidence(submission.files, deliverables, warnings)
    return {"sha256": submission.sha256, "documentation": evidence}


def _reproducible(plan: Plan, hand_in: HandIn, check: CheckResult) -> CheckResult:
    """Rewrite the check's command to repeat a failure, since the batch may have been moved."""
    if not (check.smallest and check.program):
        return check
    case = plan.assignment.case_type.model_validate(check.smallest.case)
    reproducer = plan.reproducer(hand_in.shown_path, check.program, case)
    return check.model_copy(update={"reproducer": reproducer})


def _hash(*parts: object) -> str:
    text = json.dumps([_measuring(part) for part in parts], default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def _measuring(part: object) -> object:
    if isinstance(part, BaseModel):
        return _measuring(
            {key: each for key, each in part if key not in SCORING_ONLY | WAITING_ONLY}
        )
    if isinstance(part, Mapping):
        return {key: _measuring(each) for key, each in part.items()}
    return part
