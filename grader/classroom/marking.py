"""Turning what a TA types into marks. What cannot be meant is refused before anything is stored."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from grader.classroom.register import Upload
from grader.classroom.sheets.values import read_number, read_time, read_zone
from grader.classroom.student import Student
from grader.model.course import AssignmentSettings, suggestion
from grader.model.marks import DECISIONS, PERSONAL, Mark, MarkKind
from grader.model.people import folded
from grader.model.scoring.lateness import unknown_lateness
from grader.model.scoring.points import most_points, rubric_shares
from grader.util.errors import UsageError
from grader.util.text import listed, number, one_line, printable, squashed

MOST_TEXT_CHARACTERS, MOST_EXTENSION_DAYS = 20_000, 999
# So that a slip in the year is caught, also a few weeks from the deadline.
MOST_DAYS_FROM_DEADLINE = 330
DAYS_IN = {
    **dict.fromkeys(("", "d", "day", "days"), 1.0),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("week", "weeks"), 7.0),
}
LENGTH = re.compile(r"(\+?[\d.,]+) ?([a-z]*)")
NAMED_BY_KIND = ("submitted", "owner", "ignore")
# Points are shown with two decimals.
ROUNDING = 0.005
ValueT = TypeVar("ValueT")


@dataclass(frozen=True)
class Marker:
    """One author's marks for one student."""

    settings: AssignmentSettings
    student: Student
    author: str
    reason: str = ""
    inapplicable: Collection[str] = ()

    def documentation(self, item: str, text: str, upload: str | None = None) -> Mark:
        """Return a documentation mark for the last upload, or for the one whose number is given."""
        most = {
            **rubric_shares(self.settings),
            "documentation": self.settings.sections.documentation,
        }
        item, points = self.points(item, text, most, "rubric item")
        if points < most[item]:
            self.require_reason(f"less than full marks for {item}")
        last = self.student.uploads[-1].id if self.student.uploads else None
        subject = self.upload(upload).id if upload else last
        return self.mark(
            "documentation", target=item, points=points, out_of=most[item], subject=subject
        )

    def override(self, target: str, text: str) -> Mark:
        most = most_points(self.settings, self.inapplicable)
        target, points = self.points(target, text, most, "section, check or benchmark")
        self.require_reason("an override")
        code = self.student.standing.last_code
        return self.mark(
            "override", target=target, points=points, out_of=most[target], subject=code
        )

    def comment(self, text: str) -> Mark:
        return self.mark("comment", text=_tidy(text))

    def extension(self, text: str, unit: str = "") -> Mark:
        """Return an extension by a length of time or until a date.

        `unit` is the unit or time zone in a column's title.
        """
        self.require_reason("an extension")
        is_length, deadline = unit.lower() in DAYS_IN, self.settings.deadline
        length = LENGTH.fullmatch(text.strip().lower())
        if length and length[2] in DAYS_IN and (is_length or length[2]):
            days = _read(read_number, length[1], "extension: ") * DAYS_IN[length[2] or unit.lower()]
            if days > MOST_EXTENSION_DAYS:
                raise UsageError(f"An extension is at most {MOST_EXTENSION_DAYS} days.")
            return self.mark("extension", days=days)
        time = self._time(text, "" if is_length else unit, "extension")
        if deadline.due and deadline.on_the_wall(time) < deadline.on_the_wall(deadline.due):
            raise UsageError(
                f"An extension cannot end at {text}, before the deadline of "
                f"{deadline.on_the_wall(deadline.due):%Y-%m-%d %H:%M}."
            )
        return self.mark("extension", time=time)

    def submitted(self, text: str, upload: str | None, zone: str = "") -> Mark:
        """Return a mark that sets an upload's time. Without a number, only one upload may fit."""
        time = self._time(text, zone, "submitted")
        standing, deadline = self.student.standing, self.settings.deadline
        decided = {mark.subject for mark in standing.of_kind(*DECISIONS).values()}
        again = [id for id, mark in standing.of_kind("submitted").items() if mark.time == time]
        open_ = [
            f.subject for f in unknown_lateness(standing, deadline) if f.subject not in decided
        ]
        meant = again or open_ or [each.id for each in self.student.uploads]
        target = meant[0] if len(meant) == 1 and not upload else self.upload(upload).id
        return self.mark("submitted", target=target, time=time)

    def upload(self, number: str | None) -> Upload:
        uploads = {str(at): each for at, each in enumerate(self.student.uploads, 1)}
        if not uploads:
            raise UsageError(f"{self.student.id} has handed in nothing.")
        if number not in uploads:
            known = (f"{at} is {u.origin} of {Path(u.source).name}" for at, u in uploads.items())
            raise UsageError(f"Give the number of the upload: {'; '.join(known)}.")
        return uploads[number]

    def excused(self) -> Mark:
        self.require_reason("excusing a student")
        return self.mark("excused")

    def withdrawals(self, name: str) -> list[Mark]:
        """Return marks that withdraw those with this target or of this kind."""
        marks = self.student.marks
        found = [m for m in marks if m.target == name] or [m for m in marks if m.kind == name]
        if not found:
            names = sorted(
                {m.kind if m.kind in NAMED_BY_KIND else m.target or m.kind for m in marks}
            )
            raise UsageError(
                f"{self.student.id} has no mark {name}. Has: {listed(names, 20) or 'none'}."
            )
        return [
            self.mark(m.kind, target=m.target, text=m.text, line=m.line, withdrawn=True)
            for m in found
        ]

    def mark(self, kind: MarkKind, **content: Any) -> Mark:
        return Mark(
            student=self.student.id,
            kind=kind,
            keys=[] if kind in PERSONAL else sorted({folded(u.key) for u in self.student.uploads}),
            author=one_line(self.author),
            reason=_tidy(self.reason),
            at=datetime.now(UTC),
            **content,
        )

    def require_apart(self, marks: Sequence[Mark]) -> None:
        """Refuse to give personal and shared marks together, since the whole group
        would read the reason.
        """
        personal = [mark.kind for mark in marks if mark.kind in PERSONAL and mark.kind != "comment"]
        shared = any(mark.kind not in PERSONAL for mark in marks)
        if personal and shared and self.reason and len(self.student.group) > 1:
            raise UsageError(
                f"The group of {self.student.id} would read the reason for the {personal[0]}. "
                "Give that mark by itself."
            )

    def require_reason(self, what: str) -> None:
        if not self.reason.strip():
            raise UsageError(f"Give a reason for {what}. The student will read it.")

    def _time(self, text: str, zone: str, label: str) -> datetime:
        time, due = _read(read_time, text, f"{label}: "), self.settings.deadline.due
        if due and abs(time.date() - due.date()).days > MOST_DAYS_FROM_DEADLINE:
            raise UsageError(f"{text} lies too far from the deadline. Is its year right?")
        if zone and not time.tzinfo:
            return datetime.fromisoformat(time.replace(tzinfo=read_zone(zone)).isoformat())
        return time

    def points(self, name: str, text: str, most: dict[str, float], what: str) -> tuple[str, float]:
        known = {squashed(each): each for each in most}
        if not (target := known.get(squashed(name))):
            hint = suggestion(name, most) or f". There are: {listed(list(most))}"
            raise UsageError(f"{name} is no {what}{hint}.")
        points = _read(read_number, text, f"{target}: ")
        if points > most[target] + ROUNDING:
            raise UsageError(f"{target} is out of {number(most[target])}, so it cannot be {text}.")
        return target, most[target] if points >= most[target] - ROUNDING else points


def _read(reader: Callable[[str], ValueT], text: str, label: str) -> ValueT:
    try:
        return reader(text)
    except ValueError as error:
        raise UsageError(f"{label}{error}.") from None


def _tidy(text: str) -> str:
    if len(text) > MOST_TEXT_CHARACTERS:
        raise UsageError(f"A comment or reason has at most {MOST_TEXT_CHARACTERS:,} characters.")
    return printable(text).strip()
