"""What people and the deadline have done to a grade, in words."""

from collections.abc import Iterator
from datetime import datetime

from grader.model.marks import Mark
from grader.model.results import LateDays, Record, Score
from grader.util.text import listed, number


def decisions(record: Record) -> Iterator[tuple[str, str]]:
    """Yield a label and a text for each decision that affects the grade."""
    scores: dict[str, Score] = {
        **record.check_points,
        **record.benchmark_points,
        **record.sections,
        "total": record.total,
    }
    for mark in record.marks:
        points = (record.rubric_points if mark.kind == "documentation" else scores).get(mark.target)
        if mark.target == mark.kind == "documentation" and not record.rubric_points:
            points = record.sections["documentation"]
        if mark.kind in ("documentation", "override") and points:
            given = f"{number(mark.share_of(points.max))} / {number(points.max)}"
            yield (
                "override" if mark.kind == "override" else "mark",
                f"{mark.target}: {given} ({mark.signature})",
            )
        elif words := _words(mark):
            yield mark.kind, words
    for flag in record.flags:
        if not (mark_ := flag.decision):
            yield (
                "flag",
                f"{flag.id} awaits a TA's decision, and costs nothing so far. {flag.message}",
            )
        else:
            costs = [*mark_.items, *[f"{number(mark_.points or 0)} points"] * bool(mark_.points)]
            outcome = f"rejected, which costs {listed(costs)}" if costs else "accepted"
            yield "flag", f"{flag.id} was {outcome} ({mark_.signature})"
    if (late := record.lateness) and late.days:
        times = f"handed in {moment(late.submitted)}, due {moment(late.due)} ({late.time_zone})"
        yield "late", times
    if record.late_days:
        yield "free days", late_days_in_words(record.late_days)
    for penalty in record.penalties:
        yield "penalty", f"-{number(penalty.points)} from the total: {penalty.why}"


def late_days_in_words(days: LateDays) -> str:
    return f"{days.spent} spent on this assignment, {days.left} of {days.of} left"


def mark_in_words(mark: Mark) -> str:
    """Describe a mark for the staff, who already see whose it is and who gave it."""
    points, what = number(mark.points or 0), f"{mark.kind} {mark.target}".strip()
    words = {
        "documentation": f"{mark.target} {points} / {number(mark.out_of or 0)}",
        "override": f"{mark.target} overridden with {points}",
        "deduction": f'deduction "{mark.text}" of {points}',
        "comment": f'comment "{mark.text}"' + f" on line {mark.line}" * bool(mark.line),
        "extension": "extension " + _length(mark),
        "submitted": f"handed in at {moment(mark.time or mark.at)}",
        "accept": f"flag {mark.target} accepted",
        "reject": f"flag {mark.target} rejected",
        "patch": f"{mark.target}, for {points} points",
        "owner": "given to others",
        "ignore": "an upload left out",
        "similarity": f"a similar pair judged {mark.text}",
        "marker": f"shared out to {mark.text}",
    }.get(mark.kind, what)
    if mark.withdrawn:
        return f"{mark.target if mark.kind == 'documentation' else words} withdrawn"
    return f"{words} ({mark.reason})" if mark.reason else words


def _length(extension: Mark) -> str:
    until, days = extension.time, number(extension.days or 0)
    return f"until {moment(until)}" if until else f"by {days} day{'s' * (days != '1')}"


def moment(time: datetime) -> str:
    return f"{time:%Y-%m-%d %H:%M %Z}".strip()


def _words(mark: Mark) -> str | None:
    if mark.kind == "comment":
        place = f"{mark.target}:{mark.line}: " if mark.line else ""
        return f"{place}{mark.text} ({mark.author})"
    if mark.kind == "excused":
        return f"({mark.signature})"
    if mark.kind == "extension":
        return f"{_length(mark)} ({mark.signature})"
    if mark.kind == "submitted" and mark.time:
        return f"at {moment(mark.time)} ({mark.signature})"
    return None
