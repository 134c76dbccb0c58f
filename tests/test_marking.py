"""Marks, decisions, regrades and exports, on runs that were really graded."""

import csv
import json
import shutil
import subprocess

import pytest
from classroom import BROKEN, BUGGY, COURSE, DEADLINE, GOOD, Class
from conftest import example_files, grader
from test_intake import zipped

pytestmark = pytest.mark.slow

WHY = ["--reason", "read the source", "--author", "ta1"]
ROSTER = "id,group\ns01,\ns02,\ns03,\ns04,\ns05,reds\ns06,reds\ns07,\n"


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    course = Class(tmp_path_factory.mktemp("class"), "")
    batch = {"s01.cpp": GOOD, "s02.cpp": BUGGY, "s03.cpp": BROKEN, "reds/scan.cpp": GOOD}
    said = course.grade(batch, "--roster", course.file("roster.csv", ROSTER))
    assert said.count("checking") == 4
    return course


@pytest.fixture
def course(graded_once, tmp_path):
    shutil.copytree(graded_once.run, tmp_path / "run")
    course = Class(tmp_path, "")
    assert "No grade has changed" in course.do("rescore", "--config", course.config)
    return course


def totals(course, *students):
    return [course.column("total")[student] for student in students]


def test_marks_survive_a_regrade_a_resubmission_and_new_weights(course):
    course.do("mark", "s02", "deliverables=4", "readability=1.5", "commenting=3", *WHY)
    said = course.do("mark", "S02", "--override", "uneven-split=15", "--comment", "Close.", *WHY)
    assert "s02 60 -> 75 0 8.5 68.5 -> 83.5" in said
    assert "No grade has changed" in course.do("regrade", "--only", "s02")

    course.grade({"s02.cpp": BUGGY + b"// revised\n"})
    assert totals(course, "s02") == ["83.5"]
    said = course.do("resolve")
    assert "override: old_override" in said
    assert "documentation was marked before the last upload: s02" in said

    course.configure(
        "", COURSE.replace("90, performance = 0", "60, performance = 0, documentation = 20")
    )
    assert "83.5 -> 67" in course.do("rescore", "--dry-run")
    assert totals(course, "s02") == ["83.5"]
    assert "83.5 -> 67" in course.do("rescore")
    feedback = (course.run / "feedback/s02.txt").read_text()
    assert "uneven-split: 10 / 20 (ta1: read the source)" in feedback
    assert "Close. (ta1)" in feedback
    assert "67 -> 57" in course.do("mark", "s02", "--withdraw", "uneven-split")


def test_rescoring_a_deadline_runs_nothing_and_marking_keeps_the_runs_course(course, tmp_path):
    course.configure(DEADLINE)
    course.do("rescore")
    course.do("mark", "s01", "--submitted", "2031-10-06 12:00")
    assert (totals(course, "s01"), course.column("days_late")["s01"]) == (["60"], "3")
    course.configure(
        'deadline = { due = 2031-10-05T23:59:00, time_zone = "UTC", daily_penalty = 0.25 }'
    )
    course.do("mark", "s02", "--comment", "The edited course file does not count yet.")
    assert totals(course, "s01") == ["60"]
    said = grader("rescore", course.run, cwd="/", env={"PATH": str(tmp_path)}).stdout
    assert "60 -> 65" in said
    assert "65 -> 90" in course.do("mark", "s01", "--extension", "1 day", *WHY)


def test_missing_excused_zero_and_not_yet_graded_stay_distinct(course, tmp_path):
    course.do("mark", "s04", "--excused", *WHY)
    course.grade({"s01.cpp": GOOD + b"// new\n", "s03.cpp": BROKEN}, "--only", "s03")
    students = ["s01", "s03", "s04", "s07"]
    statuses = [course.column("status")[id] for id in students]
    assert (statuses, totals(course, *students)) == (
        ["ungraded", "graded", "excused", "missing"],
        ["", "0", "", ""],
    )
    out = tmp_path / "grades.csv"
    said = course.refuses("export", "--format", "csv", "--out", out)
    assert "not graded yet: s01" in said
    assert "documentation is pending" in said
    course.do("export", "--format", "csv", "--out", out, "--allow-incomplete")
    assert out.read_bytes() == (course.run / "grades.csv").read_bytes()
    assert "missing -> 55" in course.do("mark", "s07", "--override", "total=55", *WHY)


def test_a_group_shares_its_documentation_mark_but_not_an_override(course):
    course.do("mark", "s06", "documentation=8", *WHY)
    course.do("mark", "s05", "--override", "total=40", "--reason", "did not take part")
    assert totals(course, "s05", "s06") == ["40", "98"]
    theirs = (course.run / "report/students/s06.html").read_text()
    assert "did not take part" not in theirs
    assert "s05" not in theirs


def test_the_marking_is_split_filled_in_and_recorded_once(course):
    assert "ta1.csv: 2 hand-ins" in course.do("split", "ta1", "ta2")
    assert "Nothing is left" in course.do("split", "ta1", "ta2")
    path = course.run / "marking/ta2.csv"
    rows = list(csv.reader(path.read_text("utf-8-sig").splitlines()))
    assert [row[0] for row in rows] == ["student", "s02", "s05"]
    assert (path.parent / rows[1][2]).exists()
    filled = [rows[0], *([*row[:4], "4", "3", "2,5", "few comments", ""] for row in rows[1:])]
    path.write_text("\n".join(";".join(row) for row in filled))
    assert "Recorded 6 marks" in course.do("mark", "--from", path)
    assert "Recorded 0 marks" in course.do("mark", "--from", path)
    assert course.column("documentation")["s06"] == "9.5"
    assert course.record("s02")["rubric_points"]["commenting"]["set_by"] == "ta2: few comments"
    assert "ta2-2.csv: 2 hand-ins" in course.do("split", "ta2")


@pytest.mark.acceptance_for("copy")
@pytest.mark.parametrize("form", ["diff", "copy"])
def test_a_patch_is_recorded_charged_and_flagged_once_it_no_longer_fits(course, form):
    old, new = course.file("a/s03.cpp", BROKEN), course.file("b/s03.cpp", GOOD)
    diff = subprocess.run(["diff", "-u", old, new], capture_output=True).stdout
    patch = (
        course.file("fix.diff", diff.replace(b"\n", b"\r\n"))
        if form == "diff"
        else course.file("fixed.cpp", GOOD)
    )
    assert "0 -> 87" in course.do("resolve", "s03", "--patch", patch, "--deduct", 3, *WHY)
    assert "+    const size_t size = data.size();" in (course.run / "feedback/s03.txt").read_text()
    assert [path.read_bytes() for path in course.run.glob("hand-ins/s03-*/*")] == [BROKEN]
    assert patch.name in course.refuses("resolve", "s03", "--patch", patch, *WHY)
    if form == "copy":
        course.grade({"s03.cpp": GOOD})
        assert totals(course, "s03") == ["90"]
        assert "patch-1: stale_patch" in course.do("resolve")


@pytest.mark.acceptance
def test_rival_files_and_duplicates_are_chosen_between(course):
    rivals = {"s04/old.cpp": BUGGY, "s04/new.cpp": GOOD}
    course.grade(rivals | {"s07.zip": zipped({"a.cpp": GOOD}), "s07.cpp": BUGGY})
    assert totals(course, "s04", "s07") == ["", "60"]
    assert "--keep" in course.refuses("resolve", "s04", "--accept", *WHY)
    assert "new.cpp, old.cpp" in course.refuses("resolve", "s04", "--keep", "neu.cpp", *WHY)
    course.do("resolve", "s04", "--keep", "new.cpp", *WHY)
    course.do("resolve", "s07", "--keep", "s07.zip", *WHY)
    assert totals(course, "s04", "s07") == ["90", "90"]
    assert set(course.column("flags").values()) == {"0"}


def test_an_unknown_hand_in_goes_to_its_owners_without_being_graded_again(course):
    assert "not on the roster: mail" in course.grade({"mail.cpp": BUGGY})
    course.do("mark", "mail", "documentation=10")
    assert "checking" not in course.do("resolve", "mail", "--is", "s04", "--is", "s07", *WHY)
    assert totals(course, "s04", "s07") == ["70", "70"]
    assert not list(course.run.rglob("mail.json"))


@pytest.mark.acceptance
def test_a_decision_on_a_flag_holds_until_the_code_changes(tmp_path):
    course = Class(tmp_path, "", checks=["even-split", "flat-algorithm"])
    (source,) = [c for n, c in example_files("prefix-sum", "omp-scan").items() if ".cpp" in n]
    course.grade({"s01.cpp": source})
    course.mark_everyone()
    export = ["export", "--format", "feedback", "--out", tmp_path / "out"]
    assert "flat-algorithm: library_scan" in course.refuses(*export)
    assert "Give a reason" in course.refuses("resolve", "s01", "--reject")
    assert "100 -> 65" in course.do("resolve", "s01", "--reject", "--deduct", 5, *WHY)
    assert "No grade has changed" in course.do("regrade", "--check", "flat-algorithm")
    assert "65 -> 100" in course.do("resolve", "s01", "flat-algorithm", "--accept", *WHY)
    course.do(*export)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["s01.html"]
    course.grade({"s01.cpp": source + b"// more\n"})
    assert course.column("flags") == {"s01": "1"}


@pytest.mark.acceptance
def test_one_check_is_regraded_and_opens_or_closes_the_timing(tmp_path):
    timed = """
    timing = { seconds = 0.1, seconds_in_doubt = 0.1 }
    assignments.prefix-sum.benchmarks.scan = { size = 1_048_576, full_marks = 99, no_marks = 999 }
    assignments.prefix-sum.scaling.enabled = false
    assignments.prefix-sum.checks.even-split.cases = 1
    assignments.prefix-sum.checks.large-arrays = { weight = 5, max_size = %d }
    """
    course = Class(tmp_path, checks=["even-split", "large-arrays"])
    course.configure("", timed % 1_000_000)
    # Wrong only for large arrays, but right at the size at which it is timed.
    guard = (
        b"data.size(); if (size > 300000 && size < 1000001 && omp_get_max_threads() > 2) return;"
    )
    course.grade({"s01.cpp": GOOD.replace(b"data.size();", guard, 1)})
    before = course.record("s01")
    assert totals(course, "s01") == ["20"]
    course.configure("", (timed % 1_000_000).replace("weight = 5", 'weight = 5, kind = "edge"'))
    assert "s01 20 0 -> -" in course.do("rescore", "--dry-run")

    course.configure("", timed % 200_000)
    said = course.do("regrade", "--check", "large-arrays", *WHY)
    assert "20 -> 40 0 -> 50" in said
    after = course.record("s01")
    assert after["checks"][:2] == before["checks"][:2]
    assert "checking" not in course.grade(tmp_path / "batch")
    course.do("regrade", "--check", "performance")
    assert course.record("s01")["benchmarks"] != after["benchmarks"]

    course.configure("", timed % 1_000_000)
    assert "40 -> 20 50 -> 0" in course.do("regrade", "--check", "large-arrays")
    log = json.loads((course.run / "marks.json").read_text())["marks"]
    assert (log[0]["kind"], log[0]["items"], log[0]["author"]) == (
        "regrade",
        ["large-arrays"],
        "ta1",
    )
    assert "did you mean large-arrays" in course.refuses("regrade", "--check", "large-array")


def test_sources_are_laid_out_once_for_each_group_and_without_patches(course, tmp_path):
    course.do("resolve", "s03", "--patch", course.file("s03.cpp", GOOD), *WHY)
    out = tmp_path / "sources"
    course.do("export", "--format", "sources", "--out", out)
    found = sorted(path.relative_to(out).as_posix() for path in out.glob("submissions/*/*"))
    assert found == [f"submissions/{n}.cpp" for n in ("s01/s01", "s02/s02", "s03/s03", "s05/scan")]
    assert (out / "dolos-cpp/s03.cpp").read_bytes() == BROKEN
    assert (out / "dolos-cpp/info.csv").read_text().startswith("filename,full_name\ns01.cpp,s01\n")
    assert "not empty" in course.refuses("export", "--format", "sources", "--out", out)
    own = course.run / "results"
    assert "part of the run" in course.refuses("export", "--format", "feedback", "--out", own)


def test_marks_and_pages_follow_the_work_when_a_roster_moves_a_student(course):
    roster = ROSTER.replace("s04,", "s04,blues").replace("s07,", "s07,blues")
    course.grade(
        {"blues/scan.cpp": b"// by blues\n" + BUGGY}, "--roster", course.file("a.csv", roster)
    )
    course.do("mark", "s04", "documentation=9", *WHY)
    course.do("mark", "s05", "documentation=2", *WHY)
    moved = course.file("b.csv", roster.replace("s05,reds", "s05,blues"))
    course.do("rescore", "--roster", moved)
    marks = course.column("documentation")
    assert [marks[id] for id in ("s04", "s05", "s06")] == ["9", "", "2"]
    course.do("rescore", "--roster", course.folder / "a.csv")
    assert "by blues" not in (course.run / "report/students/s05.html").read_text()
    both = ["mark", "s05", "documentation=10", "--extension", "2", "--reason", "in hospital"]
    assert "would read the reason" in course.refuses(*both)


def test_an_old_sheet_does_not_undo_a_later_correction(course):
    sheet = course.file("marks.csv", "student,documentation,reason\ns01,6,terse\n")
    course.do("mark", "--from", sheet)
    course.do("mark", "s01", "documentation=9", *WHY)
    assert "replaced them: s01 documentation" in course.do("mark", "--from", sheet)
    assert totals(course, "s01") == ["99"]


def test_new_code_under_an_overridden_total_is_not_final(course, tmp_path):
    course.mark_everyone()
    course.do("mark", "s02", "--override", "total=80", *WHY)
    course.grade({"s02.cpp": GOOD}, "--only", "s04")
    assert "s02" in course.refuses("export", "--format", "csv", "--out", tmp_path / "a.csv")


@pytest.mark.acceptance
def test_a_wrong_download_and_a_wrong_owner_are_taken_back(course):
    wrong = course.file("hw0.zip", {"s01.cpp": BROKEN, "x9.cpp": BROKEN})
    course.grade(wrong)
    assert totals(course, "s01") == ["0"]
    course.do("resolve", "--without-download", wrong, *WHY)
    assert (totals(course, "s01"), "x9" in course.column("total")) == (["90"], False)
    assert "regrade" in course.do("mark", "x9", "--withdraw", "ignore")

    course.do("resolve", "s01", "--is", "s04", "--instead", *WHY)
    assert totals(course, "s01", "s04") == ["", "90"]
    course.do("mark", "s04", "--withdraw", "owner")
    assert totals(course, "s01", "s04") == ["90", ""]


@pytest.mark.acceptance
def test_a_time_goes_to_the_upload_that_is_meant(course):
    course.configure(DEADLINE)
    course.do("mark", "s01", "--submitted", "2031-10-01 09:00")
    course.grade(
        course.file("later.zip", {"s01.cpp": GOOD + b"// revised", "s04.txt": "soon"}), "--only=s04"
    )
    assert "2 is s01.cpp of later.zip" in course.refuses(
        "mark", "s01", "--submitted", "2031-10-05 09:00", "--upload", 3
    )
    assert "year right" in course.refuses("mark", "s01", "--submitted", "2062-10-05 09:00")
    course.do("mark", "s01", "--submitted", "2031-10-05 09:00", "--upload", 2)
    assert "-> 70" in course.do("regrade", "--only", "s01")
    assert "70 -> 90" in course.do("resolve", "s01", "--without-upload", 2, *WHY)


def test_a_hand_in_is_unpacked_edited_and_patched(course, tmp_path):
    course.do("resolve", "s03", "--unpack", tmp_path / "fix")
    assert "would change nothing" in course.refuses(
        "resolve", "s03", "--patch", tmp_path / "fix", *WHY
    )
    course.file("fix/s03.cpp", GOOD)
    assert "0 -> 90" in course.do("resolve", "s03", "--patch", tmp_path / "fix", *WHY)
    stranger = course.file("other.cpp", "int other;")
    assert "no single file" in course.refuses("resolve", "s03", "--patch", stranger, *WHY)
