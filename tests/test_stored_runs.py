"""A run folder outlives upgrades, moves and damage, and is closed to other users."""

import csv
import grp
import io
import json
import os
import shutil
import stat
import subprocess
import sys
import tarfile
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest
from classroom import BUGGY, Class, command, refusal
from conftest import ROOT
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from test_cli import sheet

from grader.model.course import loading
from grader.util.errors import UsageError

pytestmark = pytest.mark.slow

LOCKS = (".lock", ".grading")
WHY = ["--reason", "read the source", "--author", "ta1"]
TOTALS = {"1": "99", "2": "14.18", "3": "98", "4": "97.5", "5": "60", "6": "", "7": ""}


def unpacked(folder):
    with tarfile.open(ROOT / "tests/stored/schema-1.tar.gz") as archive:
        archive.extraction_filter = lambda member, _: member  # Python 3.11.2 takes no `filter`
        archive.extractall(folder)
    return folder / "run"


def totals(run):
    return {student: row["total"] for student, row in sheet(run).items()}


def contents(run):
    files = (path for path in run.rglob("*") if path.is_file() and path.name not in LOCKS)
    return {path.relative_to(run).as_posix(): path.read_bytes() for path in files}


def holds(new, old):
    """A later release may add keys."""
    if isinstance(old, dict):
        return all(holds(new[key], each) for key, each in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds, new, old))
    return new == old


def exported(run):
    command("export", run, "--format", "csv", "--out", out := run.with_name("now.csv"))
    return out.read_bytes()


@pytest.fixture
def old(tmp_path):
    return unpacked(tmp_path)


@pytest.fixture
def run(old):
    assert "No grade has changed" in command("rescore", old)
    return old


def test_a_run_of_schema_1_exports_the_same_grades_before_and_after_it_is_migrated(old):
    before, then = contents(old), old.with_name("exported.csv").read_bytes()
    assert exported(old) == then
    assert contents(old) == before
    command("rescore", old)
    assert exported(old) == then == (old / "grades.csv").read_bytes()
    after = contents(old)
    assert json.loads(after["class.json"])["schema"] == 2
    for name in ("marks.json", "run.json", *(n for n in before if n.startswith("results/"))):
        assert holds(json.loads(after[name]), json.loads(before[name]))
    assert after.keys() == before.keys()
    assert "counted as on time, since no time is known: 4, 5" in command("resolve", old)


def test_a_run_of_schema_1_fills_the_worksheet_as_it_did(old):
    def grades(path):
        rows = csv.DictReader(io.StringIO(path.read_text("utf-8-sig")))
        return {row["Identifier"]: row["Grade"] for row in rows if row["Grade"]}

    out, worksheet = old.with_name("now.csv"), old.with_name("worksheet.csv")
    command("export", old, "--format", "moodle", "--sheet", worksheet, "--out", out)
    assert grades(out) == grades(old.with_name("upload.csv"))


def test_a_run_of_schema_1_takes_its_download_again(old):
    flags = ["--assignment", "prefix-sum", "--out", old, "--no-perf"]
    roster = ["--roster", old.with_name("worksheet.csv")]
    assert "0 new uploads" in command("grade", old.with_name("download.zip"), *flags, *roster)
    assert totals(old) == TOTALS


@pytest.mark.parametrize("migrated", [False, True])
def test_new_defaults_move_no_grade(old, migrated, tmp_path, monkeypatch):
    if migrated:
        command("rescore", old)
    text = loading.bundled_path().read_text()
    upgraded = text.replace("correctness = 40", "correctness = 10")
    assert upgraded != text
    (tmp_path / "upgraded.toml").write_text(upgraded)
    monkeypatch.setattr(loading, "bundled_path", lambda: tmp_path / "upgraded.toml")
    for flags in ([], ["--config", old.with_name("course.toml")]):
        assert "No grade has changed" in command("rescore", old, *flags)


def test_a_run_keeps_its_course_beside_another(run, tmp_path, monkeypatch, caplog):
    there = shutil.copytree(run, tmp_path / "elsewhere" / "run")
    for name in ("course.toml", "grader.toml"):
        there.with_name(name).write_text("sections.correctness = 10")
    run.with_name("course.toml").unlink()
    monkeypatch.chdir(there.parent)
    assert "No grade has changed" in command("rescore", there)
    assert "keeps its own course" in caplog.text
    assert totals(there) == TOTALS
    there.with_name("grader.toml").write_text("not even TOML")
    flags = ["--assignment", "prefix-sum", "--out", there, "--no-perf", "--only", "7"]
    command("grade", run.with_name("mail"), *flags)
    assert totals(there) == TOTALS


def test_a_course_file_that_is_copied_with_the_run_counts_there(run, tmp_path_factory):
    there = shutil.copytree(run.parent, tmp_path_factory.mktemp("cluster") / "course")
    command("mark", there / "run", "1", "--comment", "Neat.")
    with (there / "course.toml").open("a") as file:
        file.write("sections.correctness = 20\n")
    assert "99 -> 79" in command("rescore", there / "run")
    assert "No grade has changed" in command("rescore", run)


COMMANDS = [
    ["resolve"],
    ["rescore", "--dry-run"],
    ["export", "--format", "csv", "--out", "{}/now.csv"],
    ["export", "--format", "feedback", "--out", "{}/pages"],
    ["export", "--format", "sources", "--out", "{}/sources"],
    ["export", "--format", "moodle", "--sheet", "{}/worksheet.csv", "--out", "{}/filled.csv"],
    ["resolve", "3", "--unpack", "{}/fix"],
    ["rescore"],
    ["split", "ta2"],
    ["mark", "7", "--comment", "Nothing came."],
]
GRADING = [
    ["regrade", "--only", "3", "--no-perf"],
    ["grade", "{}/mail", "--assignment", "prefix-sum", "--no-perf", "--only", "7", "--out"],
]
with tarfile.open(ROOT / "tests/stored/schema-1.tar.gz") as stored:
    FILES = sorted(e.name[6:] for e in stored if e.isfile() and e.name.startswith("./run/"))


def exports(folder):
    made = contents(folder)
    return {
        n: made[n] for n in made if n.startswith(("now.", "pages/", "sources/", "fill", "fix/"))
    }


def outcomes(folder, commands):
    """Whether each command was refused. A refusal changes nothing."""
    run = folder / "run"
    for name, *words in commands:
        words, before = [each.format(folder) for each in words], contents(run)
        try:
            command(name, *([*words, run] if name == "grade" else [run, *words]))
        except UsageError:
            assert contents(run) == before
            yield True
        else:
            yield False


@pytest.fixture(scope="module")
def undamaged(tmp_path_factory):
    unpacked(folder := tmp_path_factory.mktemp("whole"))
    assert not any(outcomes(folder, COMMANDS))
    return exports(folder)


def survives(undamaged, name, kept, migrated, commands):
    with TemporaryDirectory() as temporary:
        run = unpacked(folder := Path(temporary))
        if migrated:
            command("rescore", run)
        marks, whole = json.loads((run / "marks.json").read_text())["marks"], contents(run)
        if kept is None:
            (run / name).unlink()
        else:
            os.truncate(run / name, int(kept * (run / name).stat().st_size))
        refused = list(outcomes(folder, commands))
        assert exports(folder).items() <= undamaged.items()
        if any(refused):
            (run / name).write_bytes(whole[name])
        else:
            assert exports(folder) == undamaged
        command("rescore", run)
        assert totals(run) == TOTALS
        assert holds(json.loads((run / "marks.json").read_text())["marks"][: len(marks)], marks)


@pytest.mark.acceptance
@settings(max_examples=8, suppress_health_check=[HealthCheck.nested_given])  # it draws cases too
@given(st.sampled_from(FILES), st.none() | st.floats(0, 0.99), st.booleans())
@example("class.json", None, True)
@example("marks.json", None, False)
@example("run.json", 0.5, True)
@example("results/1.json", None, True)
@example("hand-ins/mailed-a462bb17a8ef/mailed.cpp", None, True)
@example("report/students/2.html", 0.5, True)
def test_with_any_file_lost_a_command_is_right_or_refuses(undamaged, name, kept, migrated):
    survives(undamaged, name, kept, migrated, COMMANDS + GRADING)


@pytest.mark.acceptance
@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize(
    ("kept", "migrated"), [(None, False), (None, True), (0, True), (0.6, False)]
)
def test_with_each_file_lost_every_command_is_right_or_refuses(undamaged, name, kept, migrated):
    survives(undamaged, name, kept, migrated, COMMANDS + GRADING)


@pytest.mark.parametrize("part", ["hand-ins", "results"])
def test_a_lost_folder_is_refused_until_it_is_graded_again(run, part):
    shutil.rmtree(run / part)
    before = contents(run)
    assert "Nothing was changed" in refusal("regrade", run, "--only", "1")
    assert "Nothing was changed" in refusal("mark", run, "1", "documentation=10")
    assert contents(run) == before


def test_a_download_restores_its_own_uploads(run):
    (copy,) = run.glob("hand-ins/mailed-*")
    shutil.rmtree(copy)
    flags = ["--assignment", "prefix-sum", "--out", run, "--no-perf", "--only", "7"]
    command("grade", run.with_name("mail"), *flags)
    assert "No grade has changed" in command("rescore", run)
    assert totals(run) == TOTALS


def test_an_older_copy_of_the_marks_is_refused(run):
    older = (run / "marks.json").read_bytes()
    command("mark", run, "1", "documentation=10")
    (run / "marks.json").write_bytes(older)
    assert "lacks marks of 1" in refusal("rescore", run)


@pytest.mark.acceptance
def test_a_read_only_run_is_exported_and_previewed(old, tmp_path):
    bound = ["bwrap", "--dev-bind", "/", "/", "--ro-bind", old, old, sys.executable, "-m", "grader"]
    out = tmp_path / "now.csv"
    for words, status in (
        (["export", old, "--format", "csv", "--out", out], 0),
        (["export", old, "--format", "feedback", "--out", tmp_path / "pages"], 0),
        (["rescore", old, "--dry-run"], 0),
        (["resolve", old], 0),
        (["rescore", old], 3),
    ):
        done = subprocess.run([*bound, *words], capture_output=True, text=True)
        assert done.returncode == status, done.stderr
    assert out.read_bytes() == old.with_name("exported.csv").read_bytes()


def modes(*tops):
    paths = (path for top in tops for path in (top, *top.rglob("*")))
    return {(stat.filemode(path.stat().st_mode), path.stat().st_gid) for path in paths}


@pytest.fixture
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def test_a_run_and_its_exports_are_private_until_it_is_shared(tmp_path, usual_umask):
    def export(name):
        out = tmp_path / name
        course.do("export", "--format", "csv", "--out", out / "all.csv", "--allow-incomplete")
        course.do("export", "--format", "feedback", "--out", out / "pages", "--allow-incomplete")
        course.do("export", "--format", "sources", "--out", out / "sources")
        return out

    course, own = Class(tmp_path, ""), os.getegid()
    course.grade({"s01.cpp": BUGGY})
    assert modes(course.run, export("a")) == {("drwx------", own), ("-rw-------", own)}

    allowed = os.getgroups() if os.geteuid() else [each.gr_gid for each in grp.getgrall()]
    group = next((each for each in allowed if each != own), own)
    assert "can read and change" in course.do("share", grp.getgrgid(group).gr_name)
    course.do("split", "ta1")
    assert modes(course.run, export("b")) == {("drwxrws---", group), ("-rw-rw----", group)}

    course.do("share", "--private")
    assert {mode for mode, _ in modes(course.run)} == {"drwx------", "-rw-------"}
    assert "no group" in course.refuses("share", "no-such-group")


def test_a_run_of_schema_1_is_closed_when_it_is_migrated(old):
    assert "-rw-r--r--" in {mode for mode, _ in modes(old)}
    command("mark", old, "1", "--comment", "Neat.")
    assert {mode for mode, _ in modes(old)} == {"drwx------", "-rw-------"}


def test_another_assignments_worksheet_is_not_filled_in(old):
    other = old.with_name("other.csv")
    other.write_text(old.with_name("worksheet.csv").read_text().replace("pant ", "pant 10"))
    export = ["export", old, "--format", "moodle", "--sheet", other, "--dry-run"]
    assert "another Moodle assignment" in refusal(*export)
    command("rescore", old, "--roster", other)
    assert "5 changes" in command(*export)
