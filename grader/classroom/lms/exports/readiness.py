"""What stands in the way of an export."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path

from grader.classroom.gradebook import Gradebook
from grader.classroom.notices import UNCOLLECTED, concerned_by
from grader.classroom.roster import Roster
from grader.classroom.rows import Need, Rows, StudentRow
from grader.classroom.student import Student
from grader.model.people import participant
from grader.store.orders import open_orders
from grader.util.errors import UsageError
from grader.util.text import counted, listed


def require_owners(book: Gradebook, rows: Rows, in_sheet: Collection[str]) -> None:
    """Refuse to export while a hand-in matches no student, since its sender might get a 0."""
    strays = [s for s in _senders(book, rows) if not (s.person.enrolled and s.id in in_sheet)]
    if not strays:
        return
    run, first = shlex.quote(str(book.path)), shlex.quote(strays[0].id)
    lines = [
        f"Nothing was written, because no student matches {counted(len(strays), 'hand-in')}:",
        *(f"  {_described(each)}" for each in strays),
        "For each, say whose it is or leave it out:",
        f"  grader resolve {run} {first} --is STUDENT --reason …",
        f"  grader resolve {run} {first} --without-upload 1 --reason …",
        "If the roster or the sheet lacks students, fetch the whole class's sheet, and give it to "
        "both `grader rescore --roster` and --sheet.",
    ]
    raise UsageError("\n".join(lines))


def require_own_worksheet(book: Gradebook, roster: Roster, path: Path) -> None:
    """Refuse another assignment's worksheet, which shows because Moodle numbers
    students anew each time.
    """
    known = {entry.participant for sheet in book.register.worksheets for entry in sheet.entries}
    # Schema 1 kept only a worksheet's times and students.
    if any(upload.layout == "moodle" and upload.submitted for upload in book.register.uploads):
        known |= {id for each in book.register.people for id in (each.id, *each.aliases)}
    if (
        known
        and roster.worksheet
        and known.isdisjoint(e.participant for e in roster.worksheet.entries)
    ):
        again = shlex.join(["grader", "rescore", str(book.path), "--roster", str(path)])
        raise UsageError(
            f"{path} belongs to another Moodle assignment than this run's hand-ins. If the grades "
            f"are meant for that one, first run: {again}"
        )


def unsettled(book: Gradebook, rows: Rows, ids: Iterable[str]) -> list[StudentRow]:
    """Return the rows whose grade may still change, each with only the reasons why it may."""
    more = {id: [Need("pending", UNCOLLECTED)] for id in concerned_by(book, open_orders(book.path))}
    for student in (each for each in _senders(book, rows) if not each.person.enrolled):
        more.setdefault(student.id, []).append(Need("roster", "not on the roster"))
    narrowed = (replace(rows[id], needs=rows[id].unsettled + more.get(id, [])) for id in ids)
    return [row for row in narrowed if row.needs]


def with_news(book: Gradebook, roster: Roster) -> list[str]:
    """Return the students for whom a fresh Moodle worksheet has a new time or extension."""
    known = defaultdict(list)
    for entry in (each for sheet in book.register.worksheets for each in sheet.entries):
        known[entry.participant].append(entry)
    return [
        id
        for new in (roster.worksheet.entries if roster.worksheet else ())
        if new.times and new.participant in known
        if not any({*e.times} & {*new.times} and e.due == new.due for e in known[new.participant])
        for id in book.students.matching(participant(new.participant))
    ]


def _senders(book: Gradebook, rows: Rows) -> list[Student]:
    """Return the students with an upload, except excused ones, who have no grade to lose."""
    everyone = book.students.by_id.values()
    return [each for each in everyone if each.uploads and rows[each.id].status != "excused"]


def _described(student: Student) -> str:
    where = "in the sheet" if student.person.enrolled else "on the roster"
    rivals = f", and could be {listed(student.could_be)}" if student.could_be else ""
    return f"{student.id} ({student.uploads[-1].origin}) is not {where}{rivals}"
