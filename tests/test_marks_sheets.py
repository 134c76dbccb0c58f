"""A sheet of marks is read as it was meant, or refused, and an old one undoes nothing."""

import csv
import io
import shutil

import pytest
from classroom import BUGGY, GOOD, Class

pytestmark = pytest.mark.slow

WHY = ["--reason", "as agreed", "--author", "ta1"]
ROSTER = "id,name,email,group\n" + "".join(
    f"s0{n},{name},s0{n}@example.org,{group}\n"
    for n, (name, group) in enumerate(
        [("Aa One", ""), ("Bb Two", "reds"), ("Cc Three", "reds"), ("Dd Four", "")], 1
    )
)


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    course = Class(tmp_path_factory.mktemp("class"))
    course.grade({"s01.cpp": GOOD, "reds.cpp": BUGGY}, "--roster", course.file("r.csv", ROSTER))
    return course


@pytest.fixture
def course(graded_once, tmp_path):
    shutil.copytree(graded_once.run, tmp_path / "run")
    return Class(tmp_path)


def imported(course, text, *flags):
    return course.do("mark", "--from", course.file("marks.csv", text), *flags)


def filled(path, **cells):
    rows = list(csv.DictReader(io.StringIO(path.read_text("utf-8-sig"))))
    marks = {title: title.partition("(")[2][:-1] for title in rows[0] if "(" in title}
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0])
    writer.writeheader()
    writer.writerows(row | marks | cells for row in rows)
    return text.getvalue()


def test_an_unknown_time_is_held_until_a_person_gives_or_accepts_it(course, tmp_path):
    course.mark_everyone()
    export = ["export", "--format", "csv", "--out", tmp_path / "out.csv"]
    assert "late" in course.refuses(*export)
    assert course.column("days_late")["s01"] == ""
    course.do("mark", "s01", "--submitted", "2031-10-04 09:00")
    assert "Counted as on time: 1 upload" in course.do("resolve", "--on-time", *WHY)
    assert [course.column("days_late")[id] for id in ("s01", "s02", "s03")] == ["1", "0", "0"]
    course.do(*export)


@pytest.mark.parametrize(
    ("titles", "cells", "days"),
    [
        ("submitted", "2031-10-04 05:30 GMT+2", "0"),
        ("submitted", "2031-10-04 05:30 GMT-2", "1"),
        ("submitted (UTC)", "2031-10-04 03:30", "0"),
        ("Submitted (Asia/Tokyo)", "2031-10-04 13:30", "1"),
        ("submitted,Extension (hours)", "2031-10-06 12:00,30", "2"),
        ("submitted,Extension (days)", "2031-10-06 12:00,2", "1"),
        ("submitted,extension", "2031-10-06 12:00,48 hours", "1"),
        ("submitted,extension (UTC)", "2031-10-06 12:00,2031-10-06 15:00", "1"),
    ],
)
def test_units_and_zones_count(course, titles, cells, days):
    imported(course, f"student,{titles}\ns01,{cells}\n", *WHY)
    assert course.column("days_late")["s01"] == days


@pytest.mark.parametrize(
    ("titles", "cells", "words"),
    [
        ("extension", "2030-10-06 23:59", "Is its year right"),
        ("extension", "2032-10-06 23:59", "Is its year right"),
        ("extension", "2031-10-02 23:59", "before the deadline of 2031-10-03 23:59"),
        ("extension (working days)", "2", "can only hold days, hours or a zone"),
        ("submitted (EST)", "2031-10-04 03:30", "can only hold a zone"),
        ("Documentation (out of 5)", "5", "out of 10"),
        ("documentation %", "5", "in points"),
        ("documentation (deduction)", "2", "not understood"),
        ("override total (out of 20)", "15", "out of 100"),
        ("comment (private)", "Copied?", "not understood"),
        ("documentation,total", "10,55", '"override total"'),
        ("documentation,performance", "10,5", '"override performance"'),
        ("documentation,status", "10,excused", '"excused"'),
        ("documentation,days_late", "10,2", '"submitted"'),
        ("name,documentation", "Dd Four,10", "s01 is not Dd Four"),
        ("name,documentation", "Ee Five,10", "s01 is Aa One"),
        ("first name,last name,documentation", "Dd,Four,10", "s01 is not Dd Four"),
        ("email,documentation", "s04@example.org,10", "who has the id s04"),
    ],
)
def test_what_cannot_be_honoured_is_refused(course, titles, cells, words):
    path = course.file("marks.csv", f"student,{titles}\ns01,{cells}\n")
    assert words in course.refuses("mark", "--from", path, *WHY)
    assert not course.record("s01")["marks"]


def test_a_copy_of_the_grades_can_be_filled_in_twice(course):
    text = (course.run / "grades.csv").read_text().replace("s01,90,0,,", "s01,90,0,10,")
    assert "Recorded 1 mark." in imported(course, text)
    assert "Recorded 0 marks" in imported(course, text)
    assert course.column("total")["s01"] == "100"


def test_two_columns_of_comments_are_both_kept(course):
    imported(course, 'student,name,comment,comments\ns01,"One, Aa",Neat.,Quick.\n')
    assert [mark["text"] for mark in course.record("s01")["marks"]] == ["Neat.", "Quick."]


def test_whoever_imports_an_old_sheet_undoes_no_correction(course):
    sheet = "student,documentation,override total,comment,upload\ns01,6,50,Terse.,1\n"
    imported(course, sheet, *WHY)
    course.do(
        "mark", "s01", "documentation=9", "--override", "total=70", "--withdraw=comment", *WHY
    )
    course.grade(course.file("later.zip", {"s01.cpp": GOOD + b"//\n"}))
    for text in (sheet, sheet.replace(",upload", "").replace(",1\n", "\n")):
        said = imported(course, text, "--author", "ta2", "--reason", "from the sheet")
        assert "Recorded 0 marks" in said
    assert (course.column("documentation")["s01"], course.column("total")["s01"]) == ("9", "70")


def test_a_comment_in_a_split_sheet_reaches_the_whole_group(course):
    course.do("split", "ta1")
    imported(course, filled(course.run / "marking/ta1.csv", comment="Well explained."))
    for id in ("s02", "s03"):
        assert "Well explained." in (course.run / f"feedback/{id}.txt").read_text()
    imported(course, "student,comment\ns02,Only for you.\n")
    assert "Only for you." not in (course.run / "feedback/s03.txt").read_text()


def test_a_hand_in_that_changes_after_its_marking_is_shared_out_again(course):
    course.do("split", "ta1")
    first = filled(course.run / "marking/ta1.csv")
    imported(course, first)
    course.grade(course.file("later.zip", {"s01.pdf": b"%PDF"}))
    imported(course, first)
    assert "ta1-2.csv: 1 hand-in" in course.do("split", "ta1", "ta2")
    assert "Nothing is left" in course.do("split", "ta1", "ta2")
    imported(course, filled(course.run / "marking/ta1-2.csv"))
    assert "before the last upload" not in course.do("resolve")


def test_naming_a_partner_takes_the_work_from_nobody_unasked(course):
    assert "Add --is s01 if they share it" in course.refuses("resolve", "s01", "--is", "s04", *WHY)
    course.do("resolve", "s01", "--is", "s01", "--is", "s04", *WHY)
    assert [course.column("total")[id] for id in ("s01", "s04")] == ["90", "90"]
    course.do("resolve", "s01", "--is", "s04", "--instead", *WHY)
    assert [course.column("total")[id] for id in ("s01", "s04")] == ["", "90"]
    course.do("resolve", "s04", "--is", "s04", "--is", "s01", *WHY)
    assert [course.column("total")[id] for id in ("s01", "s04")] == ["90", "90"]


def test_sheets_that_are_imported_late_leave_an_appeal_alone(course):
    course.do("split", "ta1", "ta2")
    course.do("mark", "s01", "readability=1", *WHY)
    course.do("mark", "s02", "documentation=4", *WHY)
    sheets = [course.file(n, filled(course.run / "marking" / n)) for n in ("ta1.csv", "ta2.csv")]
    said = course.do("mark", *(f"--from={each}" for each in sheets))
    assert "replaced them: s01 readability, s02 deliverables" in said
    assert [course.column("documentation")[id] for id in ("s01", "s03")] == ["8", "4"]


def test_a_sheet_replaces_a_typed_mark_only_if_it_is_newer_and_then_says_so(course):
    older = course.file("older.csv", "student,documentation\ns01,6\n")
    course.do("mark", "s01", "documentation=9", *WHY)
    assert "Recorded 0 marks" in course.do("mark", "--from", older, *WHY)
    said = imported(course, "student,documentation\ns01,7\n", *WHY)
    assert "place of earlier marks: s01 documentation" in said
    assert course.column("documentation")["s01"] == "7"


def test_whoever_loses_a_hand_in_loses_its_exported_page_and_is_named(course, tmp_path):
    export = ["export", "--format", "feedback", "--out", tmp_path / "pages", "--allow-incomplete"]
    course.do(*export)
    course.do("resolve", "s02", "--is", "s02", "--instead", *WHY)
    said = course.do(*export)
    assert sorted(path.stem for path in tmp_path.glob("pages/*")) == ["s01", "s02"]
    assert "`grader resolve --is`): s03" in said
