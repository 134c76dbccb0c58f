"""Opening a course, with default settings for each assignment that grader.toml omits."""

import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomli_w

from grader.assignments import DEFINITION, course_folder, installed, load_assignment
from grader.assignments.base import Assignment, Check
from grader.assignments.command import CommandAssignment
from grader.assignments.trust import require_trust, trust
from grader.intake.names import SOURCE_SUFFIXES
from grader.model.course import Course
from grader.model.course.loading import (
    bundled_path,
    is_bundled,
    nearest_course_file,
    parse_course,
    read_course_file,
)
from grader.util.errors import UsageError

RULES_SHARE = 0.25
USUAL_MAX_SIZE = 100_000


def open_course(config: Path | None = None, hand_ins: Collection[Path] = ()) -> Course:
    """Open the given file, or else the nearest grader.toml that lies outside the hand-ins."""
    path = (config or nearest_course_file(hand_ins) or bundled_path()).absolute()
    text, folders = read_course_file(path), path.resolve().parents
    # The folder of a lone source file may well be a student's too.
    beside = [each.resolve().parent for each in hand_ins if is_source(each) and not config]
    if any(course_folder(path).glob(f"*/{DEFINITION}")) and not is_bundled(path):
        if path.resolve().parent in beside:
            raise UsageError(
                f"{path} lies beside the hand-in. If it is the course's, give it to --config."
            )
        for hand_in in (each for each in hand_ins if each.resolve() in folders):
            raise UsageError(
                f"{path} lies inside the hand-in {hand_in}, so the assignments beside it are not "
                "loaded. Keep the course and the hand-in in folders of their own."
            )
        (trust if config else require_trust)(path)
    return parse_course(
        text, path, with_default_tables(read_course_file(bundled_path()), text, path)
    )


def is_source(path: Path) -> bool:
    return path.is_file() and path.suffix.lower() in SOURCE_SUFFIXES


def with_default_tables(defaults: str, text: str, path: Path) -> str:
    """Return the defaults, with a table added for each assignment that they lack."""
    own: Any = {}
    with suppress(ValueError, RecursionError):  # reading the course reports it
        own = tomllib.loads(text).get("assignments", {})
    tables, present = {}, tomllib.loads(defaults).get("assignments", {})
    for name, origin in installed(path).items():
        if name in present:
            continue
        table = own.get(name) if isinstance(own, dict) else None
        try:
            assignment = load_assignment(name, path)
        except UsageError:
            if table is None and origin.entry:  # it is not this course's concern
                continue
            raise
        listed = table.get("checks") if isinstance(table, dict) else None
        tables[name] = _default_table(assignment, listed if isinstance(listed, dict) else {})
    return defaults + (f"\n{tomli_w.dumps({'assignments': tables})}" if tables else "")


def _default_table(assignment: Assignment[Any], listed: Mapping[str, Any]) -> dict[str, Any]:
    # A program's table that lists checks chooses among them.
    chooses = listed and isinstance(assignment, CommandAssignment)
    checks = {
        each.id: _entry(each) for each in assignment.checks if each.id in listed or not chooses
    }
    weights = (
        given.get("weight")
        if isinstance(given := listed.get(name), dict) and "weight" in given
        else each["weight"]
        for name, each in checks.items()
    )
    total = sum(each for each in weights if isinstance(each, int | float) and each > 0)
    defaults = {each.rule.id: each for each in assignment.default_rules}
    rules = [defaults[rule.id] for rule in assignment.rules if rule.id in defaults]
    scale = total * RULES_SHARE / (1 - RULES_SHARE) / (sum(each.weight for each in rules) or 1)
    return {
        "limits": {"run": dict(assignment.runs_on.default_limits)},
        "checks": checks,
        "rules": {
            each.rule.id: {
                "kind": each.kind,
                "weight": float(f"{each.weight * scale:.4g}"),
                "cases": each.cases,
            }
            for each in rules
        },
    }


def _entry(check: Check[Any]) -> dict[str, Any]:
    entry: dict[str, Any] = {"kind": check.kind, "weight": check.weight, "cases": check.cases}
    if check.sizes:
        entry["max_size"] = min(check.sizes[-1], max(check.sizes[0], USUAL_MAX_SIZE))
    return entry
