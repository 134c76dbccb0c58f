"""Telling which earlier findings still hold, so that a second run grades only what changed."""

import hashlib
import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from pydantic import BaseModel

import grader
import reference
from grader.documentation import gather_evidence
from grader.errors import MachineError
from grader.grading import Plan
from grader.grading.check_pass import read_hand_in, untimed_after
from grader.intake import HandIn, HandInError, hand_in_hash
from grader.results import CheckResult, Findings, Keys

# Scoring reads these afresh, and nothing that is measured depends on them.
SCORING_ONLY = {"weight", "deduct", "full_marks", "no_marks", "noisy", "neighbours"}
WAITING_ONLY = {"lock_folder", "wait_seconds"}
NOT_MEASURING = (
    *("cli", "downloads", "exports", "gradebook", "reports", "scoring", "sheets"),
    *("publishing", "selfcheck", "starter"),
    *("warps", "__pycache__"),
)


def keys_of(plan: Plan) -> Keys:
    course, settings, machine = plan.course, plan.settings, plan.machine
    checks = _hash(
        _own_code(plan.assignment.materials.folder),
        [plan.seed, machine.sandbox, machine.gpu, machine.toolchain],
        *(course.hand_ins, course.building, course.checking, settings.limits),
        plan.emulation,
    )
    each = {n: _hash(s)[:8] for n, s in (settings.enabled_checks | settings.enabled_rules).items()}
    scored = {name: bool(each.weight) for name, each in settings.enabled_benchmarks.items()}
    timing = _hash(
        [checks, machine.processor, machine.cores, scored],
        *(course.timing, settings.enabled_benchmarks, settings.scaling),
    )
    return Keys(checks=checks, each=each, timing=timing)


def still_valid(
    plan: Plan, hand_in: HandIn, earlier: Findings, keys: Keys, timed: bool
) -> Findings | None:
    """The earlier findings, without their timing if that is due again. None if all is due."""
    if earlier.keys is None or _unfinished(earlier):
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
    if not earlier.fault and (not timed or earlier.keys.timing == keys.timing):
        return findings
    checks = [check for check in checks if not check.is_timing]
    fresh: dict[str, object] = {"benchmarks": [], "untimed": untimed_after(plan, checks)}
    return findings.model_copy(
        update=fresh | {"checks": checks, "scaling": None, "fault": None, "keys": keys}
    )


def _beside_the_code(plan: Plan, hand_in: HandIn, earlier: Findings) -> dict[str, object] | None:
    """What has changed, if the code has not. A report that follows must not move a timed score."""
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


def _unfinished(findings: Findings) -> bool:
    """The grader failed, or a rule lacked a tool that may have been installed since."""
    ran = {check.program for check in findings.checks if check.cases_run}
    pending = (c for c in findings.checks if c.is_pending)
    return not findings.checks or any(check.program in ran for check in pending)


def _reproducible(plan: Plan, hand_in: HandIn, check: CheckResult) -> CheckResult:
    """The batch may have been moved."""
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


@cache
def _own_code(materials: Path) -> str:
    digest = hashlib.sha256()
    for top in (*(Path(package.__path__[0]) for package in (grader, reference)), materials):
        for path in sorted(top.rglob("*")):
            parts = path.relative_to(top).parts
            if path.is_file() and path.suffix != ".toml" and set(parts).isdisjoint(NOT_MEASURING):
                digest.update("/".join(parts).encode() + hashlib.sha256(path.read_bytes()).digest())
    return digest.hexdigest()
