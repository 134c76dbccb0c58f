"""Rosters and marks, as spreadsheets save them."""

import csv
import io
from datetime import datetime

import pytest
from conftest import ROOT, write_files
from hypothesis import given
from hypothesis import strategies as st

from grader.actions.runs.updating import preview
from grader.classroom.gradebook import open_gradebook
from grader.classroom.marks_sheet import read_marks
from grader.classroom.roster import read_roster
from grader.classroom.sheets.lms import read_class_sheet
from grader.classroom.sheets.values import read_time
from grader.model.course import load_course
from grader.util.errors import UsageError

ROSTER = [
    ["Student ID", "Name", "Email"],
    ["007", "Één, S", "s07@example.org"],
    ["s08", "S; 8", ""],
]
MARKS = [
    ["student", "readability (3)", "Commenting", "override total", "reason", "comment"],
    ["007", "2.5", "3", "", "short, names", "Bien;\ntrès bien"],
    ["s08", "", "", "77.25", "oral exam", ""],
]


def saved(rows, delimiter=",", encoding="utf-8", line_end="\n"):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    return text.getvalue().encode(encoding)


def with_commas(rows):
    return [[c.replace(".", ",") if c[:1].isdigit() else c for c in row] for row in rows]


WAYS = {
    "semicolons": lambda rows: saved(rows, ";"),
    "decimal commas": lambda rows: saved(with_commas(rows), ";"),
    "quoted decimal commas": lambda rows: saved(with_commas(rows)),
    "BOM": lambda rows: saved(rows, encoding="utf-8-sig", line_end="\r\n"),
    "UTF-16": lambda rows: saved(rows, "\t", "utf-16", "\r\n"),
    "title": lambda rows: saved([["Student list, autumn", "", ""], ["Student"], [], *rows], ";"),
    "separator line": lambda rows: b"sep=;\n" + saved(rows, ";"),
    "empty rows": lambda rows: saved([[], rows[0], ["", "", ""], rows[1], [], rows[2], [" "]]),
    "capitals": lambda rows: saved([[title.upper() for title in rows[0]], *rows[1:]]),
    "padding": lambda rows: saved([[f" {cell} " for cell in row] + [""] for row in rows]),
    "guarded zeros": lambda rows: saved([rows[0], ['="007"', *rows[1][1:]], rows[2]]),
}


def people(content):
    return read_roster(read_class_sheet("roster.csv", content)).people


@pytest.fixture
def marks(tmp_path):
    def marks(content):
        path = write_files(tmp_path, {"marks.csv": content}) / "marks.csv"
        found, _ = read_marks(book, preview(book), [path], "ta1", "")
        return [(m.student, m.target or m.text, m.points, m.reason) for m in found]

    with open_gradebook(tmp_path / "run", load_course(ROOT / "grader.toml"), "sieve") as (book, _):
        book.enrol(read_roster(read_class_sheet("", saved(ROSTER))))
        yield marks


@pytest.mark.parametrize("way", WAYS)
def test_a_roster_reads_the_same_however_it_is_saved(way):
    assert [(p.id, p.name, p.aliases) for p in people(WAYS[way](ROSTER))] == [
        ("007", "Één, S", ["s07@example.org"]),
        ("s08", "S; 8", []),
    ]


@pytest.mark.parametrize("way", WAYS)
def test_marks_read_the_same_however_they_are_saved(marks, way):
    assert marks(WAYS[way](MARKS)) == [
        ("007", "Bien;\ntrès bien", None, "short, names"),
        ("007", "readability", 2.5, "short, names"),
        ("007", "commenting", 3, "short, names"),
        ("s08", "total", 77.25, "oral exam"),
    ]


@pytest.mark.parametrize("id", ["7", "S07@Example.org", "S Één"])
def test_a_student_is_found_without_zeros_by_address_and_by_name(marks, id):
    assert marks(f"id,documentation\n{id},10".encode()) == [("007", "documentation", 10, "")]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("student,readability,comment\n007,2,5,\ns08,3,", "row 2 has more cells than the header"),
        ("student,readibility\n007,3", "did you mean readability"),
        ("student,readability\n007,4", "row 2: readability is out of 3"),
        ("student,readability\n007,2/3", "'2/3' is not a number"),
        ("student,readability\n007,nan", "'nan' is not a number"),
        ("student,readability\n007,2", "Give a reason"),
        ("student,readability\ns09,3", "no student s09"),
        ("student,readability,reason\n007,3,\n7,2,a", "row 2 gives 007"),
        ("student,extension,reason\n007,04/10/2031 12:00,a", "not a clear date"),
        ('student,comment\n007,"open\ns08,fine', "Check its quotes"),
        ("student,documentation (20)\n007,9", "now out of 10"),
        ("student,total\n007,50", "no column of marks"),
        ("007,3\ns08,2", "no header row"),
        (b"PK\3\4", "not an .xlsx workbook"),
    ],
)
def test_what_is_ambiguous_in_a_marks_file_is_named(marks, content, words):
    with pytest.raises(UsageError) as raised:
        marks(content)
    assert words in str(raised.value)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"id,name\n1.23457E+11,a", "has lost digits"),
        (b"id,name\n,a", "row 2 has no id"),
        (b"id,ID\na,b", "two columns"),
        (b"id\n", "lists no students"),
    ],
)
def test_what_is_ambiguous_in_a_roster_is_named(content, words):
    with pytest.raises(UsageError, match=words):
        people(content)


@pytest.mark.parametrize(
    "text",
    ["2031-10-24 23:59", "2031/10/24T23:59:00", "Oct 24, 2031 11:59\u202fpm", "24.10.2031 23:59"],
)
def test_times(text):
    assert read_time(text) == datetime(2031, 10, 24, 23, 59)


@pytest.mark.parametrize(
    "text", ["2031-10-04", "Oct 4 23:59", "4.10.31 9:00", "2031-10-04 9:00 EST", ""]
)
def test_a_time_that_leaves_room_for_doubt_is_refused(text):
    with pytest.raises(ValueError, match="not a clear date"):
        read_time(text)


@given(st.lists(st.lists(st.text('a ,;\t"\r\né=', max_size=5), min_size=2, max_size=2), max_size=4))
def test_a_sheet_is_written_back_cell_for_cell(rows):
    rows = [["id", "name"], *rows]
    content = read_class_sheet("", saved(rows, line_end="\r\n")).as_bytes()
    assert list(csv.reader(io.StringIO(content.decode(), newline=""))) == rows


@given(st.text('id,;"\n\r\t\0é1 ', max_size=30))
def test_any_text_is_a_roster_or_is_refused(text):
    try:
        assert all(person.id for person in people(f"id,name\n{text}".encode()))
    except UsageError as error:
        assert "roster.csv" in str(error)  # noqa: PT017
