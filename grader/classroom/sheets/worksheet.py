"""Moodle's grading worksheet, in any language.

Its titles are translated, but its columns keep their order, and each has a content of its own.
"""

import re
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from grader.classroom.sheets.dates import YEAR, lengths, readings
from grader.classroom.sheets.lms import ADDRESS, student_rows
from grader.classroom.sheets.table import Sheet, SheetRow
from grader.classroom.sheets.values import is_number
from grader.model.stored import Stored

STATUS_TITLES = (
    *("status", "statut", "estado", "estat", "stato", "tila", "stan", "stav", "durum"),
    *("статус", "состояние", "状态", "狀態", "ステータス", "状態", "상태"),
)
# Nearly every language adds "(not submitted)" to a draft. The rest is Polish, and "reopened".
NOT_SUBMITTED = re.compile(
    r"[(\uff08]|draft|robocza|reopen|erneut|rouvert|reab|riapert|heropend|återöppn|ponownie"
    r"|повторн|tekrar|再オープン|重新|다시",
    re.IGNORECASE,
)
# In any language, a number in a status is part of a date or says how late the hand-in is.
LATE = re.compile(r"\d|\blate\b", re.IGNORECASE)
ANY_LENGTH = timedelta(), timedelta(days=999)
NO_TIME = ("", "-")
# Allow submissions from, due date and cut-off date, which appear once somebody has their own.
OWN_DATES = 3
# A date needs two numbers and then a time, so that 100.00 is not one.
DATE = re.compile(r"\d\D+\d.*\D\d\d?(?:[:.]| ?h ?)\d\d")


class WorksheetEntry(Stored):
    """What a worksheet says of one student. Its times are on the clocks of whoever fetched it."""

    participant: str
    state: str
    """The words for submitted, draft or reopened."""
    is_submitted: bool = True
    shown: str = ""
    """When they last changed their submission, in the sheet's words."""
    times: list[datetime] = []
    """The ways to read that."""
    late_by: list[tuple[timedelta, timedelta]] = []
    """The ways to read its lateness, each as the least and the most. None if it is not late."""
    due: datetime | None = None
    """Their own due date, or the end of their extension."""
    due_is_unclear: bool = False


@dataclass(frozen=True)
class WorksheetColumns:
    name: int | None
    status: int | None
    due: int | None
    group: int | None
    grade: int | None
    submitted: int | None
    graded: int | None

    @classmethod
    def of(cls, sheet: Sheet) -> Self:
        rows = [row for _, row in student_rows(sheet, "moodle")]
        values = [{row[at] for row in rows} for at in range(len(sheet.header.cells))]
        dated = [
            at
            for at, cells in enumerate(values)
            if at and all(cell in NO_TIME or _is_date(cell) for cell in cells)
        ]
        # The maximum follows the grade, and is the same for all.
        same = [at for at, cells in enumerate(values) if len(cells) == 1 and is_number(min(cells))]
        grade = _known(sheet.column("grade"), same[-1] - 1 if same else None)
        before = range(1, len(values) if grade is None else grade)
        words = [at for at in before if at not in dated and "" not in values[at]]
        addresses = [at for at in words if any(map(ADDRESS.fullmatch, values[at]))]
        words = [at for at in words if at > max(addresses, default=0)]

        def as_status(at: int) -> tuple[bool, int]:
            return not any(" - " in cell for cell in values[at]), len(values[at])

        status = _known(sheet.column(*STATUS_TITLES), min(words, key=as_status, default=None))
        own_dates = [at for at in dated if at in before]
        changed = [at for at in dated if at not in before and at != grade and values[at] != {""}]
        # Moodle writes a dash for no time, so a column with blanks is rather one of comments.
        changed = sorted(sorted(changed, key=lambda at: "" in values[at])[:2])
        return cls(
            name=_known(sheet.column("full name"), 1 if status and status > 1 else None),
            status=status,
            due=_known(
                sheet.column("due date"), own_dates[1] if len(own_dates) >= OWN_DATES else None
            ),
            group=next((at for at in words if status and at > status), None),
            grade=grade,
            submitted=_known(
                sheet.column("last modified (submission)"), changed[0] if changed[1:] else None
            ),
            graded=_known(sheet.column("last modified (grade)"), changed[-1] if changed else None),
        )


def read_entries(sheet: Sheet) -> tuple[list[WorksheetEntry], datetime | None]:
    """Return the entries, and the usual due date if the sheet has that column."""
    columns, rows = WorksheetColumns.of(sheet), student_rows(sheet, "moodle")
    dues = Counter(filter(None, (row[columns.due] for _, row in rows)))
    found = {cell: readings(cell) for cell in {*dues, *(row[columns.submitted] for _, row in rows)}}
    # Most students may have a later date of their own. Only unclear dates go by their count.
    clear = all(len(found[cell]) == 1 for cell in dues)
    usual = min(dues, key=lambda cell: sorted(found[cell]) if clear else -dues[cell], default="")
    entries = [
        _entry(key, row, columns, found, row[columns.due] * (row[columns.due] != usual))
        for key, row in rows
    ]
    # In a language that is not known here, most of those who sent something have submitted it.
    states = Counter(e.state for e in entries if e.shown and not NOT_SUBMITTED.search(e.state))
    most = [state for state, count in states.items() if count == max(states.values())]
    entries = [each.model_copy(update={"is_submitted": [each.state] == most}) for each in entries]
    return entries, _only(found.get(usual, set()))


def _entry(
    key: str,
    row: SheetRow,
    columns: WorksheetColumns,
    found: dict[str, set[datetime]],
    own_due: str,
) -> WorksheetEntry:
    state, *remarks = re.split(r" - (?!\d\d?[:.]\d\d)", row[columns.status].removesuffix(" -"))
    shown = row[columns.submitted] * (row[columns.submitted] not in NO_TIME)
    due = next((each for each in remarks if YEAR.search(each)), own_due)
    late = next((each for each in (*remarks, state) if LATE.search(each) and each != due), "")
    return WorksheetEntry(
        participant=key,
        state=state,
        shown=shown,
        times=sorted(found.get(shown, ())),
        late_by=lengths(late, shown) or [ANY_LENGTH] if shown and late else [],
        due=_only(readings(due)),
        due_is_unclear=bool(due) and not _only(readings(due)),
    )


def _is_date(cell: str) -> bool:
    return " - " not in cell and bool(DATE.search(cell[:200]))


def _only(times: set[datetime]) -> datetime | None:
    return min(times) if len(times) == 1 else None


def _known(by_title: int | None, by_content: int | None) -> int | None:
    return by_content if by_title is None else by_title
