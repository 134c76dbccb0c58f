"""Gradescope's results.json. All output is `text`, since its default format renders HTML."""

from typing import Any

from grader.reports.causes import by_urgency
from grader.reports.summary import number
from grader.reports.terminal import explanation, hand_in_lines
from grader.results import CheckResult, Record
from grader.text import printable

Results = dict[str, Any]
FORMATS = dict.fromkeys(("output_format", "test_output_format", "test_name_format"), "text")


def without_marks(why: str) -> Results:
    """Gradescope insists on a score."""
    output = f"{printable(why)}\nEvery mark is pending, and this 0 is no grade. Tell a TA."
    return {"score": 0, "output": output, **FORMATS, "extra_data": {"complete": False}}


def results_of(record: Record, warning: str | None) -> Results:
    points = record.check_points.values()
    pending = sum(each.max for each in points if each.score is None)
    correctness = record.sections["correctness"]
    so_far = sum(each.score or 0 for each in points) - sum(record.deductions.values())
    earned = round(max(0, so_far), 2) if correctness.score is None else correctness.score
    lines = [f"Correctness: {number(earned)} of {number(correctness.max)}."]
    if pending:
        lines.append(f"{number(pending)} of its points are pending, not lost: {correctness.why}")
    lines.append("Performance and documentation are pending. They are not judged on this machine.")
    if cause := next(iter(by_urgency(record)), None):
        lines += ["", "Start here", explanation(record, cause)]
    lines += ["", *(line.plain for line in hand_in_lines(record)), warning or ""]
    return {
        "score": earned,
        "output": printable("\n".join(lines).strip()),
        **FORMATS,
        "stdout_visibility": "hidden",
        "tests": [_test(record, check) for check in record.checks],
        "extra_data": {
            "complete": not pending,
            "flags": [flag.id for flag in record.flags],
            "sandbox": record.machine.sandbox,
            "sha256": record.sha256,
        },
    }


def _test(record: Record, check: CheckResult) -> Results:
    test: Results = {"name": check.title, "output": explanation(record, check)}
    if check.is_pending:
        return test | {"name": f"{check.title} (pending)"}
    if check.status == "skipped" and not check.blocked_by:
        return test
    if check.status == "flagged":
        test["name"] = f"{check.title} (a TA will decide)"
    if (points := record.check_points.get(check.id)) and points.max:
        test |= {"score": points.score, "max_score": points.max}
    return test | {"status": "passed" if check.status in ("passed", "flagged") else "failed"}
