"""Reading a list of students, and merging it with those who are known already."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.register import Register, Worksheet
from grader.classroom.sheets import lms
from grader.classroom.sheets.lms import open_class_sheet
from grader.classroom.sheets.table import Sheet, SheetRow
from grader.classroom.sheets.values import read_zone
from grader.classroom.sheets.worksheet import WorksheetColumns, read_entries
from grader.model.people import Directory, Person, folded, participant, safe_id
from grader.util.errors import UsageError

# A spreadsheet shows a long number so, and saves it as it is shown.
ROUNDED_ID = re.compile(r"\d[.,]\d+E\+\d+")
CANVAS_TEST_STUDENT = ("Student, Test", "Test Student")


@dataclass
class Roster:
    people: list[Person] = field(default_factory=list)
    has_groups: bool = False
    only_groups: bool = False
    """Such a list leaves out who works alone, and so drops nobody."""
    twice: list[str] = field(default_factory=list)
    worksheet: Worksheet | None = None
    """The times and states, which for Moodle only the sheet tells."""


def load_roster(path: Path | None, time_zone: str | None) -> Roster | None:
    roster = read_roster(open_class_sheet(path), time_zone) if path else None
    if time_zone and not (roster and roster.worksheet):
        raise UsageError("--time-zone applies only to a Moodle worksheet, so give one to --roster.")
    if time_zone:
        try:
            read_zone(time_zone)
        except ValueError as error:
            raise UsageError(f"--time-zone: {error}.") from None
    return roster


def read_roster(sheet: Sheet, time_zone: str | None = None) -> Roster:
    """`time_zone` is that of the times in a Moodle worksheet, if a TA has stated it."""
    kind, roster, people = lms.lms_of(sheet), Roster(), dict[str, Person]()
    if kind == "sakai" and lms.lists_groups(sheet):  # the download names their members
        return roster
    titles = [each for each in lms.ID_TITLES if each != "student" or kind != "canvas"]
    ids = [at for at in map(sheet.column, titles) if at is not None]
    names, group = _name_columns(sheet, kind), sheet.column(*lms.GROUP_TITLES)
    time = 5 if kind == "sakai" else None
    if kind == "moodle":
        columns, (entries, due) = WorksheetColumns.of(sheet), read_entries(sheet)
        names, group, time = [columns.name], columns.group, columns.submitted
        roster.worksheet = Worksheet(due=due, entries=entries, zone=time_zone)
    if len(ids) > 1 and not names and sheet.column("student") in ids[1:]:
        names = [sheet.column("student")]
    ids = [at for at in ids if at not in names]
    for key, row in lms.student_rows(sheet, kind) if kind else _keyed_rows(sheet, ids):
        if ROUNDED_ID.fullmatch(key):
            raise UsageError(
                f"{sheet.where(row)}: the id {key} has lost digits. Format that column as text."
            )
        name = " ".join(filter(None, (row[at] for at in names)))
        others = [*(row[at] for at in ids), *lms.addresses(row)]
        others = [each.removeprefix("#" * (kind == "brightspace")) for each in others]
        others += [participant(key)] * (kind == "moodle")
        aliases = [each for each in dict.fromkeys(others) if each not in ("", key)]
        sent = any(map(str.isdigit, row[time]))
        person = Person(id=key, name=name, aliases=aliases, group=row[group], handed_in=sent)
        if folded(key) in people:
            roster.twice.append(people[folded(key)].id)
        elif not (kind == "canvas" and name in CANVAS_TEST_STUDENT):
            people[folded(key)] = person
    if not people:
        raise UsageError(f"{sheet.name} lists no students.")
    roster.people, roster.has_groups = list(people.values()), group is not None
    roster.only_groups = not kind and all(person.group for person in roster.people)
    return roster


def enrolled(register: Register, roster: Roster, whole_class: bool) -> Register:
    """Merge in a roster.

    A list of the whole class unenrols those it omits, but keeps their work.
    """
    if not roster.people:
        return register
    people = merged(
        register.people, roster.people, whole_class and not roster.only_groups, roster.has_groups
    )
    update = {"people": people, "has_roster": True, "listed_twice": roster.twice}
    return register.model_copy(update=update)


def with_worksheet(register: Register, roster: Roster | None, source: str = "") -> Register:
    """Attach the roster's worksheet to the run's current uploads, unless it is attached already."""
    if not (new := roster and roster.worksheet):
        return register
    own = [upload for upload in register.uploads if upload.layout == "moodle"]
    newest = max((upload.batches[0] for upload in own), default=0)
    batch, sheets = (
        max((upload.batches[-1] for upload in own), default=0),
        list(register.worksheets),
    )
    for at, old in enumerate(sheets):
        if old.entries == new.entries and new.zone:
            sheets[at] = old.model_copy(update={"zone": new.zone, "readings": None})
    if not any(old.entries == new.entries and old.batch >= newest for old in sheets):
        sheets.append(new.model_copy(update={"batch": batch, "source": source}))
    return register.model_copy(update={"worksheets": sheets})


def merged(
    known: Sequence[Person], news: Sequence[Person], whole_class: bool, has_groups: bool = False
) -> list[Person]:
    """Merge two lists.

    A student keeps their first id, since Moodle's changes with each assignment.
    """
    return identified(known, news, whole_class, has_groups)[0]


def identified(
    known: Sequence[Person], news: Sequence[Person], whole_class: bool, has_groups: bool = False
) -> tuple[list[Person], dict[str, str]]:
    """The merged list, and the id that each of `news` has on it."""
    directory, ids = Directory(known), {}
    people = {
        each.id: each.model_copy(update={"enrolled": False}) if whole_class else each
        for each in known
    }
    # A student who is listed under their own id cannot match anyone else.
    taken = {each for person in news for each in _same_id(directory, person)}
    namesakes, renumbered = Directory(news), not taken
    for person in news:
        if not (same := _same_id(directory, person)):
            same = [
                each
                for alias in (person.id, *person.aliases)
                for each in directory.by_id(alias)
                if not (alias.isdigit() and _is_coincidence(directory.person(each), person))
            ]
            if not same and renumbered and len(namesakes.by_name(person.name)) == 1:
                same = [n for n in directory.by_name(person.name) if _unrelated(people[n], person)]
            same = list(set(same) - taken)
        if len(same) != 1:
            clash = person.id in people and participant(person.id) in person.aliases
            id = participant(person.id) if clash else person.id
            id = f"{id} {person.name}" if id in people else id
            people[id] = person.model_copy(update={"id": safe_id(id)})
            ids[person.id] = safe_id(id)
            continue
        old = people[same[0]]
        ids[person.id] = old.id
        taken.add(old.id)
        aliases = dict.fromkeys([*old.aliases, person.id, *person.aliases])
        people[old.id] = Person(
            id=old.id,
            name=person.name or old.name,
            aliases=[alias for alias in aliases if alias != old.id],
            group=person.group if has_groups else old.group,
            enrolled=old.enrolled or person.enrolled,
            handed_in=old.handed_in or person.handed_in,
        )
    return list(people.values()), ids


def _same_id(directory: Directory, person: Person) -> list[str]:
    found = (each for each in directory.by_id(person.id) if folded(each) == folded(person.id))
    return [each for each in found if not _is_coincidence(directory.person(each), person)]


def _is_coincidence(one: Person, other: Person) -> bool:
    """One of Moodle's numbers may equal another student's id on a list from elsewhere."""
    ours, theirs = ({a for a in p.aliases if a.startswith(participant(""))} for p in (one, other))
    return bool(ours ^ theirs and not ours & theirs) and not one.may_be_called(other.name)


def _unrelated(one: Person, other: Person) -> bool:
    """Return whether they share no kind of id that could tell two people of one name apart."""
    return not all(any("@" in id for id in (each.id, *each.aliases)) for each in (one, other))


def _name_columns(sheet: Sheet, kind: lms.Lms | None) -> list[int | None]:
    parts = [sheet.column(*lms.FIRST_NAME_TITLES), sheet.column(*lms.LAST_NAME_TITLES)]
    if (whole := sheet.column(*lms.NAME_TITLES)) is not None:
        return [whole]
    if parts != [None, None]:
        return parts
    by_position: dict[object, list[int | None]] = {"canvas": [0], "sakai": [3, 2]}
    return by_position.get(kind, [])


def _keyed_rows(sheet: Sheet, ids: Sequence[int]) -> list[tuple[str, SheetRow]]:
    rows = [(next(filter(None, (row[at] for at in ids)), ""), row) for row in sheet.rows]
    for row in (row for key, row in rows if not key):
        raise UsageError(f"{sheet.where(row)} has no id. Give it one, or remove the row.")
    return rows
