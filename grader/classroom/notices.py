"""What is amiss with the class as a whole."""

from collections.abc import Iterable

from grader.classroom.gradebook import Gradebook
from grader.classroom.roster import Roster
from grader.classroom.rows import Rows
from grader.classroom.sheets.values import read_zone
from grader.store.orders import Order, open_orders

PARTNER_SENT = (
    "missing, though one of their group has handed in (share it with `grader resolve --is`)"
)
UNCOLLECTED = "has work on the cluster (`grader jobs` shows how to collect it)"

Notices = dict[str, list[str]]
"""For each problem, the students or files that it concerns."""


def notices_of(book: Gradebook, rows: Rows) -> Notices:
    register, everyone = book.register, book.students.by_id.values()
    untimed = [
        student.id
        for student in (everyone if book.settings.deadline.due else ())
        for upload in student.uploads[:1]
        if upload.taken_as_on_time and upload.layout != "canvas"
        if not student.accounts[upload.id].time
        if upload.id not in student.standing.of_kind("submitted")
    ]
    # Moodle knows by itself whether its groups hand in together.
    active = {s.person.group for s in everyone if s.uploads and not register.worksheets} - {""}
    alone = [s.id for s in everyone if s.person.group in active and not s.uploads]
    pulled = register.canvas.students if register.canvas and not book.settings.deadline.due else ()
    late = [id for each in pulled if each.is_late for id in book.students.matching(each.person.id)]
    notices = {
        PARTNER_SENT: [id for id in alone if rows[id].status == "missing"],
        UNCOLLECTED: concerned_by(book, open_orders(book.path)),
        "listed twice on the roster": register.listed_twice,
        "in the download, but part of no hand-in": register.strays,
        "counted as on time, since no time is known": untimed,
        "late in Canvas, but the course file sets no deadline": late,
    }
    return {title: names for title, names in notices.items() if names}


def zone_notices(book: Gradebook, roster: Roster | None) -> list[str]:
    """Return a notice if the worksheet's times proved to be in another zone than the course's."""
    given, deadline = roster and roster.worksheet, book.settings.deadline
    if not (given and deadline.due) or given.zone:
        return []
    zones = {each.zone for each in book.register.worksheets if each.entries == given.entries}
    return [
        f"The worksheet's times fit the deadline as times in "
        f"UTC{deadline.due.replace(tzinfo=read_zone(zone)):%z}, and were read so. "
        "If that is wrong, give the right zone with --time-zone."
        for zone in filter(None, zones - {deadline.time_zone})
    ]


def concerned_by(book: Gradebook, orders: Iterable[Order]) -> list[str]:
    """Return the students whose grade these cluster jobs may change, with their whole groups."""
    leads = {id for order in orders for id in order.students}
    return [id for id, each in book.students.by_id.items() if leads & {id, *each.group}]
