"""Putting a Moodle worksheet's times on the course's clocks.

The sheet is in the time zone of whoever fetched it, and does not name that. But it says who is late
and by how much, and that must agree with the deadline. A time for which it does not stays unknown.
"""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo, available_timezones

from grader.classroom.register import EntryTimes, Worksheet
from grader.classroom.sheets.values import read_zone
from grader.classroom.sheets.worksheet import WorksheetEntry
from grader.model.course import Deadline
from grader.model.scoring.lateness import days_late

# The sheet shows no seconds.
SLACK = timedelta(minutes=1)
FURTHEST_EAST = timezone(timedelta(hours=14))


def with_readings(sheets: Sequence[Worksheet], deadline: Deadline) -> list[Worksheet]:
    """Interpret each sheet's times only once, so that a later change of deadline does
    not look like another zone.
    """
    done: list[Worksheet] = []
    for sheet in sheets:
        if sheet.readings is None and deadline.due:
            sheet = _Clock(sheet, deadline, done).read()
        done.append(sheet)
    return done


class _Clock:
    def __init__(self, sheet: Worksheet, deadline: Deadline, earlier: Sequence[Worksheet]) -> None:
        self._sheet, self._deadline, self._earlier = sheet, deadline, earlier
        self._home = ZoneInfo(deadline.time_zone or "UTC")
        dues = filter(None, (deadline.due, deadline.revisions_due))
        self._dues = [_instant(deadline.on_the_wall(each), self._home) for each in dues]
        self._entries = [each for each in sheet.entries if each.times and not each.due_is_unclear]

    def read(self) -> Worksheet:
        known = self._sheet.zone or self._inherited_zone()
        zones: Sequence[tzinfo] = [read_zone(known)] if known else self._likely_zones()
        readings = {
            entry.participant: EntryTimes(
                submitted=self._time(entry, zones) or self._corrected(entry),
                due=entry.due and _instant(entry.due, zones[0]),
            )
            for entry in self._entries
        }
        proven = self._proves(zones[0]) and all(self._fitting(e, zones[0]) for e in self._entries)
        zone = known or (str(zones[0]) if proven else None)
        return self._sheet.model_copy(update={"readings": readings, "zone": zone})

    def _inherited_zone(self) -> str | None:
        """Two sheets that show the same time for a student were fetched in the same zone."""
        own = {(entry.participant, entry.shown) for entry in self._entries}
        alike = (s for s in self._earlier if own & {(e.participant, e.shown) for e in s.entries})
        return next((each.zone for each in alike if each.zone), None)

    def _likely_zones(self) -> list[ZoneInfo]:
        """Return the zones that explain the most rows, preferring the course's own in a tie."""

        def explained(zone: ZoneInfo) -> int:
            return sum(bool(self._fitting(e, zone)) for e in self._entries) + self._shows_due(zone)

        at_home = explained(self._home)
        if at_home == len(self._entries) + bool(self._sheet.due):
            return [self._home]
        others = {zone: explained(zone) for zone in self._distinct_zones() if self._proves(zone)}
        most = max(others.values(), default=0)
        return [zone for zone in others if others[zone] == most > at_home] or [self._home]

    def _distinct_zones(self) -> list[ZoneInfo]:
        """Return one zone for each set that shows the same times on the sheet's days,
        the most usual first.
        """
        days = sorted({time.replace(hour=12, minute=0) for e in self._entries for time in e.times})
        alike = defaultdict(list)
        for zone in (ZoneInfo(name) for name in sorted(available_timezones()) if "/" in name):
            alike[tuple(map(zone.utcoffset, [*days, *self._dues]))].append(zone)
        return [zones[0] for zones in sorted(alike.values(), key=len, reverse=True)]

    def _shows_due(self, zone: tzinfo) -> bool:
        due = self._sheet.due
        return bool(due and any(abs(_instant(due, zone) - each) <= SLACK for each in self._dues))

    def _proves(self, zone: tzinfo) -> bool:
        """Return whether the sheet proves this zone.

        If nobody is late, any zone far enough east fits.
        """
        late = (each for each in self._entries if each.late_by and not each.due)
        return self._shows_due(zone) or any(self._fitting(entry, zone) for entry in late)

    def _delays(self, entry: WorksheetEntry, time: datetime, zone: tzinfo) -> list[timedelta]:
        dues = [_instant(entry.due, zone)] if entry.due else self._dues
        return [_instant(time, zone) - due for due in dues]

    def _times(self, entry: WorksheetEntry) -> list[datetime]:
        """With day and month swapped, a late time may pass for one that is months early."""
        if entry.late_by:
            return entry.times
        return [min(entry.times, key=lambda time: abs(self._delays(entry, time, self._home)[0]))]

    def _fitting(self, entry: WorksheetEntry, zone: tzinfo) -> list[datetime]:
        """The readings of its time that agree with its status."""
        spans = entry.late_by or [(timedelta.min + SLACK, timedelta())]
        return [
            time
            for time in self._times(entry)
            for delay in self._delays(entry, time, zone)
            if any(least - SLACK <= delay <= most + SLACK for least, most in spans)
        ]

    def _time(self, entry: WorksheetEntry, zones: Sequence[tzinfo]) -> datetime | None:
        def days(delay: timedelta) -> int:
            return days_late(delay, self._deadline)

        if self._sheet.zone and len(entry.times) == 1:
            return _instant(entry.times[0], zones[0])
        found = [(time, zone) for zone in zones for time in self._fitting(entry, zone)]
        if not found:  # Moodle's due date may differ a little from the course's
            said = {days(end) for least, most in entry.late_by for end in (least, most - SLACK)}
            delays = {time: self._delays(entry, time, zones[0])[0] for time in self._times(entry)}
            found = [(t, zones[0]) for t, late in delays.items() if (said or {0}) == {days(late)}]
        counts = {days(self._delays(entry, *each)[0]) for each in found}
        return _instant(*found[0]) if len(counts) == 1 else None

    def _corrected(self, entry: WorksheetEntry) -> datetime | None:
        """A new time beside an old status, which no zone explains, was typed in by a TA."""
        if len(entry.times) > 1 or (not entry.late_by and self._fitting(entry, FURTHEST_EAST)):
            return None
        for sheet in reversed(self._earlier):
            old = next((e for e in sheet.entries if e.participant == entry.participant), None)
            was_read = (sheet.readings or {}).get(entry.participant, EntryTimes()).submitted
            if old and was_read and old.times != entry.times and old.late_by == entry.late_by:
                return _instant(entry.times[0], read_zone(sheet.zone) if sheet.zone else self._home)
        return None


def _instant(time: datetime, zone: tzinfo) -> datetime:
    return time.replace(tzinfo=zone).astimezone(UTC)
