"""Comparing each upload's time with its deadline."""

from collections.abc import Iterator
from datetime import datetime, timedelta
from math import ceil

from grader.model.course import Deadline
from grader.model.results import Flag, LateDays, Lateness
from grader.model.scoring.standing import Arrival, Standing

DAY = timedelta(days=1)


def days_late(delay: timedelta, deadline: Deadline) -> int:
    return max(0, ceil((delay - timedelta(minutes=deadline.grace_minutes)) / DAY))


def lateness(standing: Standing, deadline: Deadline) -> Lateness | None:
    """Return the lateness of the most overdue upload. A tie goes to the last one."""
    found = []
    for _, time, due in _deadlines(standing, deadline):
        if time:
            days, zone = days_late(time - due, deadline), deadline.time_zone or ""
            found.append(Lateness(submitted=time, due=due, time_zone=zone, days=days))
    return max(reversed(found), key=lambda each: each.days, default=None)


def costly_days(standing: Standing, deadline: Deadline) -> int:
    """The days of lateness that would carry a penalty."""
    late = lateness(standing, deadline)
    return late.days if late and deadline.daily_penalty and not standing.of_kind("excused") else 0


def free_days_after(standing: Standing, deadline: Deadline) -> LateDays | None:
    """A day is spent only where it saves a penalty."""
    if not (free := standing.free_days):
        return None
    spent = min(free.left, costly_days(standing, deadline))
    return LateDays(of=free.of, spent=spent, left=free.left - spent)


def unknown_lateness(standing: Standing, deadline: Deadline) -> Iterator[Flag]:
    for arrival, time, _ in _deadlines(standing, deadline):
        if arrival.doubt and not time:
            number = standing.arrivals.index(arrival) + 1
            yield Flag(
                id="late" if number == 1 else f"late-{number}",
                reason="late",
                message=arrival.doubt,
                subject=arrival.id,
            )


def _deadlines(
    standing: Standing, deadline: Deadline
) -> Iterator[tuple[Arrival, datetime | None, datetime]]:
    if not deadline.due:
        return
    first, extra = deadline.on_the_wall(deadline.due), timedelta()
    later = deadline.on_the_wall(deadline.revisions_due or deadline.due)
    if extension := standing.of_kind("extension").get(""):
        until = extension.time and deadline.on_the_wall(extension.time)
        extra = max(extra, until - first) if until else DAY * (extension.days or 0)
    corrected = standing.of_kind("submitted")
    # A README that comes first does not stand in for the code.
    start = next((at for at, each in enumerate(standing.arrivals) if each.has_code), 0)
    for number, arrival in enumerate(standing.arrivals[start:]):
        # Without a second deadline, a report that follows does not make the code late.
        if not number or arrival.has_code or deadline.revisions_due:
            time = corrected[arrival.id].time if arrival.id in corrected else arrival.time
            due = (later if number else first) + extra
            own = deadline.on_the_wall(arrival.own_due or due)
            yield arrival, time and deadline.on_the_wall(time), max(due, own)
