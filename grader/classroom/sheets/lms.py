"""Recognising the grade sheets of the LMSs, and a plain list of students."""

import re
import zipfile
from pathlib import Path
from typing import Literal

from grader.classroom.sheets.table import (
    MOST_MEGABYTES,
    Sheet,
    SheetRow,
    file_content,
    read_sheet,
)
from grader.intake.archives import DAMAGE
from grader.util.errors import UsageError
from grader.util.text import squashed

Lms = Literal["canvas", "moodle", "sakai", "brightspace"]

# In the order in which they are preferred as the id.
ID_TITLES = (
    *("id", "student id", "identifier", "sid", "student number", "id number", "user id", "student"),
    *("username", "login", "display id", "sis user id", "sis login id", "integration id"),
    *("canvas user id", "login id", "org defined id"),
    *("email", "email address", "github", "github username", "github login"),
)
NAME_TITLES = ("name", "full name", "student name")
FIRST_NAME_TITLES, LAST_NAME_TITLES = ("first name", "given name"), ("last name", "surname")
GROUP_TITLES = ("group", "team", "group name")
KNOWN_IDS = set(map(squashed, ID_TITLES))
KNOWN_OTHERS = set(map(squashed, NAME_TITLES + FIRST_NAME_TITLES + LAST_NAME_TITLES + GROUP_TITLES))
PARTICIPANT = re.compile(r"[^\W\d][\D]{1,40}?(\d+)")
ADDRESS = re.compile(r"[^\s@]+@[^\s@]+")
LEAST_MOODLE_COLUMNS, LEAST_SAKAI_COLUMNS = 7, 4
BRIGHTSPACE_IDS = ("Username", "OrgDefinedId")
SAKAI_SHEET = "grades.csv"
SAKAI_TIME = re.compile(r"\d{4}-\d\d-\d\d")


def open_class_sheet(path: Path) -> Sheet:
    """A CSV file, a workbook, or Sakai's download with its sheet inside."""
    if path.suffix.lower() != ".zip":
        return read_class_sheet(str(path), file_content(path))
    try:
        with zipfile.ZipFile(path) as archive:
            for name in archive.namelist():
                if name.count("/") <= 1 and Path(name).name == SAKAI_SHEET:
                    with archive.open(name) as file:
                        return read_class_sheet(f"{path}/{name}", file.read(MOST_MEGABYTES << 20))
    except (*DAMAGE, RuntimeError) as error:
        raise UsageError(f"{path} cannot be read: {error}") from None
    raise UsageError(f"{path} holds no {SAKAI_SHEET}.")


def read_class_sheet(name: str, content: bytes) -> Sheet:
    return read_sheet(name, content, _fitness, "a column such as id, student, login or email")


def lms_of(sheet: Sheet) -> Lms | None:
    titles, rows = sheet.titles, sheet.rows
    if "section" in titles and (
        titles[:2] == ["student", "id"] or titles[:3] == ["lastname", "firstname", "id"]
    ):
        return "canvas"
    if {"orgdefinedid", "endoflineindicator"} & {*titles}:
        return "brightspace"
    top = sheet.all_rows[0]
    if titles[:2] == ["displayid", "id"] or (
        sheet.header.number == 3
        and len(titles) >= LEAST_SAKAI_COLUMNS
        and "grade_type" in top[1].lower()
    ):
        return "sakai"
    if rows and titles[0] == "identifier" and rows[0][0].lower().startswith("participant"):
        return "moodle"
    return "moodle" if rows and _is_moodle(sheet.header, rows[0]) else None


def lists_groups(sheet: Sheet) -> bool:
    """Recognise Sakai's sheet for groups, in any language, by its having one column fewer."""
    rows = sheet.rows
    if dated := {at for row in rows for at in (4, 5) if SAKAI_TIME.match(row[at])}:
        return min(dated) == 4
    return sum(map(bool, sheet.titles)) in (4, 6)


def student_rows(sheet: Sheet, lms: Lms) -> list[tuple[str, SheetRow]]:
    """Return each student's row, with the number or login that the LMS's download uses for them."""
    if lms == "moodle":
        found = ((PARTICIPANT.fullmatch(row[0]), row) for row in sheet.rows)
        return [(match[1], row) for match, row in found if match]
    if lms == "brightspace":
        ids = [sheet.column(title) for title in BRIGHTSPACE_IDS]
        keys = (([row[at].removeprefix("#") for at in ids], row) for row in sheet.rows)
        return [(next(filter(None, own)), row) for own, row in keys if any(own)]
    column = sheet.column("id") if lms == "canvas" else 1
    return [(row[column], row) for row in sheet.rows if row[column]]


def addresses(row: SheetRow) -> list[str]:
    """Return a row's email addresses, whatever their column is called.

    Comments come further right.
    """
    return [row[at] for at in range(5) if ADDRESS.fullmatch(row[at])]


def _fitness(row: SheetRow, following: SheetRow) -> int:
    titles = {squashed(row[at]) for at in range(len(row.cells))}
    if ids := len(titles & KNOWN_IDS):
        return ids + len(titles & KNOWN_OTHERS)
    return int(_is_moodle(row, following))


def _is_moodle(header: SheetRow, first: SheetRow) -> bool:
    """Recognise Moodle's sheet, in any language, by identifiers that are a long word
    and a number.
    """
    wide = len(header.cells) >= LEAST_MOODLE_COLUMNS and not PARTICIPANT.fullmatch(header[0])
    if not wide or not (match := PARTICIPANT.fullmatch(first[0])):
        return False
    return match.start(1) > 6 or not first[0].isascii()
