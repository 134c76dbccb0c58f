"""A step summary, and annotations at source lines, for GitHub Actions."""

import re
from collections.abc import Iterator
from pathlib import Path

from grader.model.results import CheckResult, Record
from grader.reports.causes import by_urgency
from grader.reports.terminal import explanation, feedback_text
from grader.util.text import number, printable

# GitHub's limits are 1 MiB, and ten annotations of each level.
SUMMARY_CHARACTERS, MOST_OF_A_LEVEL = 200_000, 10
# As gcc, nvcc and Python name a line.
ERROR_PLACES = (
    re.compile(r"^([^\n:]{1,300}):(\d{1,9})(?::\d+)?: (?:fatal )?error", re.MULTILINE),
    re.compile(r"^([^\n:]{1,300})\((\d{1,9})\): error", re.MULTILINE),
    re.compile(r'File "([^"\n]{1,300})", line (\d{1,9})'),
)


def step_summary(record: Record) -> str:
    """Return the summary in Markdown. Whatever a student wrote stays inside a code fence."""
    rows = [
        f"| {name} | {'' if each.score is None else number(each.score)} | {number(each.max)} "
        f"| {each.state} |"
        for name, each in record.sections.items()
    ]
    text = feedback_text(record)[:SUMMARY_CHARACTERS]
    fence = "`" * (1 + max(2, *map(len, re.findall("`*", text))))
    heading = f"## {record.assignment}: {len(by_urgency(record)) or 'none'} failed"
    table = ["| Section | Points | Of | State |", "|---|--:|--:|---|", *rows]
    return "\n".join([heading, "", *table, "", f"{fence}text", text, fence, ""])


def annotations(record: Record, hand_in: Path, workspace: Path) -> Iterator[str]:
    levels = {
        "error": by_urgency(record),
        "warning": [
            check for check in record.checks if check.status == "flagged" and not check.rivals
        ],
        "notice": [check for check in record.checks if check.is_advice],
    }
    for level, checks in levels.items():
        commands = []
        for check in checks:
            places = (
                {"file": path, "line": str(line)}
                for name, line in _lines_of(check)
                if (path := _in_workspace(name, hand_in, workspace))
            )
            for place in list(places)[:3] or [{}]:
                properties = {**place, "title": check.title}
                listed = ",".join(f"{k}={_escaped(v, ':,')}" for k, v in properties.items())
                commands.append(f"::{level} {listed}::{_escaped(explanation(record, check))}")
        yield from commands[:MOST_OF_A_LEVEL]


def _lines_of(check: CheckResult) -> list[tuple[str, int]]:
    errors = (found for each in ERROR_PLACES for found in each.findall(check.output or ""))
    named = [(place.file, place.line) for place in check.places]
    return list(dict.fromkeys(named or [(name, int(line)) for name, line in errors]))


def _in_workspace(name: str, hand_in: Path, workspace: Path) -> str | None:
    """Find a file's path in the repository.

    The build saw the file without its wrapping folders, or from a makefile's own.
    """
    parts = tuple(part for part in Path(name).parts if part != "..")
    candidates = hand_in.rglob("*") if hand_in.is_dir() else [hand_in]
    found = [path for path in candidates if parts and path.parts[-len(parts) :] == parts]
    best = min(found, key=lambda path: len(path.parts), default=None)
    return str(best.relative_to(workspace)) if best and best.is_relative_to(workspace) else None


def _escaped(text: str, more: str = "") -> str:
    return re.sub(f"[%\r\n{more}]", lambda found: f"%{ord(found[0]):02X}", printable(text))
