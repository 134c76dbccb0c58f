"""A student's edit loop: check, watch, pytest and pack."""

import json
import os
import signal
import subprocess
import sys
import zipfile
from xml.etree import ElementTree

import pytest
from conftest import (
    EXAMPLES,
    brief_course,
    edited,
    example_files,
    grader,
    plan_for,
    run,
    write_files,
)

from grader.actions.selfcheck.detection import assignment_of
from grader.actions.selfcheck.focus import items_of, matching
from grader.actions.selfcheck.pack import select
from grader.intake import read_submission
from grader.intake.submission import PACKED
from grader.util.errors import UsageError
from grader.util.zipping import zipped

RIGHT = example_files("prefix-sum", "flat")["prefix_sum.cpp"]
WRONG = example_files("prefix-sum", "dropped-remainder")["prefixsum.cpp"]


@pytest.mark.parametrize("assignment", ["prefix-sum", "sieve", "reduction"])
def test_every_example_and_starter_is_recognised(assignment, course, tmp_path):
    starter = write_files(tmp_path / "hw", plan_for(assignment).assignment.starter())
    for folder in [starter, *(EXAMPLES / assignment).iterdir()]:
        assert assignment_of(folder, course) == assignment, folder


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"notes.txt": "prefix_sum("}, "looks like no assignment"),
        ({"a.c": "// prefix_sum(data)"}, "looks like no assignment"),
        ({"sieve1.c": "", "prefix_sum.cpp": ""}, "holds work for prefix-sum and sieve"),
        ({".hidden": ""}, "holds no files"),
    ],
)
def test_an_unclear_folder_is_not_guessed(course, tmp_path, files, words):
    with pytest.raises(UsageError, match=words):
        assignment_of(write_files(tmp_path / "hw", files), course)


def test_a_folders_name_decides_where_its_files_do_not(course, tmp_path):
    assert assignment_of(write_files(tmp_path / "HW2_Sieve", {"a.c": ""}), course) == "sieve"


def test_checks_are_chosen_by_name_or_pattern():
    assert matching(plan_for("sieve"), ["*-one-rank", "sieve2-build"]) == {
        *(f"sieve{n}-one-rank" for n in (1, 2, 3)),
        "sieve2-build",
    }
    with pytest.raises(UsageError, match="did you mean even-split"):
        matching(plan_for("prefix-sum"), ["evensplit"])


@pytest.mark.acceptance
@pytest.mark.slow
def test_the_first_cause_leads_and_its_input_is_tried_first_until_it_passes(tmp_path):
    work = write_files(tmp_path / "hw", {"scan.cpp": WRONG})
    first = grader("check", "--no-perf", status=1, cwd=work)
    lead = first.stdout.split("Start here\n")[1].split("\nEvery check")[0]
    assert lead.startswith("FAILED   sizes that leave a remainder")
    assert "--check uneven-split" in lead
    assert not first.stderr

    other = grader("check", "--check", "empty-array", cwd=work)
    assert other.stderr.startswith("FAILED   the input that failed last time")
    assert lead.splitlines()[1] in other.stderr
    assert "still fails" in other.stderr

    write_files(work, {"scan.cpp": RIGHT})
    fixed = grader("check", work, "--check", "uneven-split", "--json")
    assert fixed.stderr.startswith("passed   the input that failed last time")
    record = json.loads(fixed.stdout)
    assert [check["id"] for check in record["checks"]] == ["build", "uneven-split"]
    assert record["check_points"]["uneven-split"]["score"] == 6
    assert record["sections"]["correctness"]["state"] == "pending"
    assert not grader("check", "prefix-sum", "--check", "build", cwd=work).stderr


@pytest.mark.acceptance
@pytest.mark.slow
def test_one_rule_is_judged_as_it_is_among_the_others():
    example = EXAMPLES / "sieve" / "whole-array"
    done = grader("check", example, "--check", "sieve3-memory", "--json", status=1)
    checks = {check["id"]: check for check in json.loads(done.stdout)["checks"]}
    assert checks["sieve3-memory"]["reason"] == "too_much_memory"
    assert "sieve2-ordinary" not in checks


@pytest.mark.slow
def test_unchanged_code_keeps_its_verdicts_until_it_is_edited_or_asked_again(tmp_path):
    course = brief_course(tmp_path, "prefix-sum", ["even-split"])
    work = write_files(tmp_path / "hw", {"scan.cpp": RIGHT})

    def checked(*flags, status=0):
        done = grader("check", work, "--no-perf", "--config", course, *flags, status=status)
        return "Unchanged" in done.stderr

    assert [checked(), checked(), checked("--again")] == [False, True, False]
    write_files(work, {"scan.cpp": b"oops" + RIGHT})
    assert not checked(status=1)


@pytest.mark.slow
def test_watch_checks_again_at_a_save(tmp_path):
    work = write_files(tmp_path, {"scan.cpp": WRONG, "random.py": "raise SystemExit"})
    command = [sys.executable, "-P", "-m", "grader", "check", "--watch", "--check", "uneven-split"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=work, **pipes) as watcher:

        def next_report():
            lines = iter(watcher.stdout.readline, "")
            return "".join(iter(lambda: "" if "Waiting" in (line := next(lines)) else line, ""))

        try:
            assert "FAILED   sizes that leave a remainder" in next_report()
            write_files(work, {"scan.cpp": RIGHT})
            assert "passed   sizes that leave a remainder" in next_report()
        finally:
            watcher.send_signal(signal.SIGTERM)
    assert watcher.returncode == 130


@pytest.mark.acceptance
@pytest.mark.slow
def test_pytest_lists_each_check_as_a_test(tmp_path):
    work = write_files(
        tmp_path / "hw", {"prefix_sum.cpp": WRONG, "test_own.py": "def test_own(): pass"}
    )
    listed = run(sys.executable, "-m", "pytest", "--collect-only", "-q", cwd=work).stdout.split()
    wanted = [f"prefix-sum::{item.id}" for item in items_of(plan_for("prefix-sum"))]
    assert [line for line in listed if "::" in line] == ["test_own.py::test_own", *wanted]

    flags = ["-k", "split or own", "--junitxml", tmp_path / "tests.xml"]
    said = run(sys.executable, "-m", "pytest", *flags, status=1, cwd=work).stdout
    assert "1 failed, 2 passed" in said
    (failed,) = ElementTree.parse(tmp_path / "tests.xml").findall(".//testcase[failure]")
    assert failed.get("name") == "uneven-split"
    assert "expected" in failed[0].text


@pytest.mark.acceptance
@pytest.mark.slow
def test_pytest_fails_a_check_whose_build_fails(tmp_path):
    write_files(tmp_path, {"scan.cpp": b"oops\n" + RIGHT})
    said = run(sys.executable, "-m", "pytest", "-k", "uneven", status=1, cwd=tmp_path).stdout
    assert "It does not compile" in said


@pytest.mark.slow
def test_one_check_of_python_work_is_worth_what_it_is_among_all():
    example = EXAMPLES / "prefix-sum" / "python-flat"
    record = json.loads(grader("check", example, "--check", "empty-array", "--json").stdout)
    assert record["check_points"]["empty-array"]["max"] == round(40 * 2 / 33, 2)


@pytest.mark.slow
def test_pytest_leaves_other_projects_alone(tmp_path):
    files = {"algos.py": "def prefix_sum(a): ...", "reduction.py": "", "grader.toml": "other = 1"}
    write_files(tmp_path, files | {"test_own.py": "def test_own(): pass"})
    assert "1 passed in" in run(sys.executable, "-m", "pytest", cwd=tmp_path).stdout


@pytest.mark.slow
def test_pack_leaves_out_what_is_not_wanted_and_names_what_is_missing(tmp_path):
    wanted = example_files("sieve", "textbook")
    extras = {"sieve1": b"\x7fELF", "primes.txt": "2\n" * 99, ".git/HEAD": "", "sieve1.c~": ""}
    work = write_files(tmp_path, wanted | extras)
    assert "It builds and is complete" in grader("pack", cwd=work).stdout
    first = (work / "sieve.zip").read_bytes()
    with zipfile.ZipFile(work / "sieve.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == wanted

    (work / "job.slurm").unlink()
    write_files(work, {"sieve2.c": edited(wanted["sieve2.c"], "int main", "main int")})
    said = grader("pack", status=1, cwd=work).stdout
    for words in ("sieve.zip: an archive", "sieve2: the build", "missing: job scripts"):
        assert words in said
    assert "missing: report" not in said
    assert (work / "sieve.zip").read_bytes() != first


@pytest.mark.parametrize(("name", "comment"), [("prefix_sum.py", b""), ("scan.py", PACKED)])
def test_a_packed_copy_is_no_rival_to_python_work(tmp_path, course, name, comment):
    write_files(tmp_path, {name: "new", "prefix-sum.zip": zipped([(name, b"old")], comment)})
    files = read_submission(tmp_path, course.hand_ins, ["prefix_sum"]).files
    assert [each for each in files if each.endswith(".py")] == [name]


@pytest.mark.slow
@pytest.mark.parametrize("comment", [b"", PACKED])
def test_pack_does_not_replace_the_only_copy_of_the_code(tmp_path, comment):
    archive = zipped([("prefix_sum.cpp", RIGHT)], comment)
    write_files(tmp_path, {"prefix-sum.zip": archive, "README": "Mine"})
    grader("pack", status=2, cwd=tmp_path)
    assert (tmp_path / "prefix-sum.zip").read_bytes() == archive


def test_a_venv_and_a_kit_in_the_folder_are_no_part_of_the_work(tmp_path, course):
    tools = ["venv/pyvenv.cfg", "venv/bin/tool.py", "kit/.published.json", "kit/starter/a.cpp"]
    write_files(tmp_path, dict.fromkeys([*tools, "scan.cpp", "venv/own.h", "bin/own.h"], ""))
    files = read_submission(tmp_path, course.hand_ins).files
    assert sorted(files) == ["bin/own.h", "scan.cpp", "venv/own.h"]


@pytest.mark.slow
def test_rival_files_are_no_success_and_a_slip_replaces_no_source(tmp_path):
    write_files(tmp_path, {"a.cpp": RIGHT, "b.cpp": WRONG})
    assert "Keep just one" in grader("check", status=1, cwd=tmp_path).stdout
    assert "ends in .xml" in grader("check", "--junit", "a.cpp", status=2, cwd=tmp_path).stderr
    assert (tmp_path / "a.cpp").read_bytes() == RIGHT


def test_data_that_is_left_out_does_not_count_against_the_limit(tmp_path):
    write_files(tmp_path, {"scan.cpp": RIGHT, "data.txt": "17\n" * 9999})
    os.truncate(tmp_path / "data.txt", 300 << 20)
    assert select(plan_for("prefix-sum"), tmp_path) == ({"scan.cpp": RIGHT}, {"data.txt": "data"})
