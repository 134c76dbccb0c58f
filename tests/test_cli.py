"""The commands, as a TA or a student runs them."""

import csv
import json
import shlex
import stat
import subprocess
import sys

import pytest
import typer
from conftest import EXAMPLES, NAMES_THE_IMAGE, example_files, grader, write_files
from test_intake import tarred, zipped
from typer.testing import CliRunner

from grader.cli.commands import app

FLAT = example_files("prefix-sum", "flat")
DEMO = EXAMPLES / "demo.toml"


def sheet(run):
    with open(run / "grades.csv", encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


def grade(batch, run, *flags, **options):
    return grader("grade", batch, "--assignment", "prefix-sum", "--out", run, *flags, **options)


@pytest.mark.slow
def test_a_failure_is_shrunk_saved_and_repeated(tmp_path):
    example = EXAMPLES / "prefix-sum" / "empty-partition"
    done = grader(
        "check", "prefix-sum", example, "--json", "--no-perf", "--out", tmp_path, status=1
    )
    record = json.loads(done.stdout)
    assert record == json.loads((tmp_path / "results" / "empty-partition.json").read_text())
    assert record["schema"] == 1
    assert record["sections"]["correctness"]["score"] == 38
    (failed,) = [check for check in record["checks"] if check["status"] == "failed"]
    assert (failed["id"], failed["reason"]) == ("fewer-elements-than-threads", "wrong_answer")
    assert failed["smallest"]["size"] <= 8

    again = grader(*shlex.split(failed["reproducer"])[1:], status=1)
    assert f"expected  {failed['smallest']['failure']['expected']}" in again.stdout
    saved = tmp_path / "failures" / "empty-partition" / f"{failed['id']}.json"
    assert "passed" in grader("repeat", "prefix-sum", example.with_name("flat"), saved).stdout


@pytest.mark.acceptance
@pytest.mark.slow
def test_each_bad_hand_in_gets_its_own_reason_and_the_rest_are_graded(tmp_path, sandbox_name):
    (source,) = [content for name, content in FLAT.items() if name.endswith(".cpp")]
    batch = write_files(
        tmp_path / "batch",
        {
            "s01.zip": zipped(FLAT),
            "s02.tgz": tarred(example_files("prefix-sum", "hangs")),
            "s03.zip": zipped(example_files("prefix-sum", "crashes")),
            "s04.zip": "I ran out of time",
            "s05.cpp": source,
            "s06/report.pdf": "%PDF",
        },
    )
    run = tmp_path / "run"
    config = write_files(tmp_path, {"demo.toml": NAMES_THE_IMAGE + DEMO.read_text()}) / "demo.toml"
    grade(batch, run, "--jobs", 2, "--sandbox", sandbox_name, "--config", config)
    rows = sheet(run)
    reasons = [row["findings"].partition(":")[0] for row in rows.values()]
    assert reasons == ["", "timeout", "crashed", "bad_archive", "", "missing_file"]
    assert rows["s01"]["correctness"] == rows["s05"]["correctness"] == "40"
    assert (rows["s04"]["correctness"], rows["s04"]["documentation"]) == ("0", "")
    (timed,) = json.loads((run / "results" / "s01.json").read_text())["benchmarks"]
    assert 0 < timed["low"] <= timed["ratio"] <= timed["high"]


@pytest.mark.acceptance
@pytest.mark.slow
def test_a_run_keeps_its_seed_to_itself(tmp_path):
    batch, run = write_files(tmp_path / "batch", {"s01.zip": "", "s02.zip": ""}), tmp_path / "run"
    said = grade(batch, run, "--only", "s01")
    kept = (run / "run.json").read_text()
    seed = str(json.loads(kept)["seed"])
    assert len(seed) > 20
    assert stat.S_IMODE((run / "run.json").stat().st_mode) == 0o600
    others = [path.read_text() for path in run.rglob("*.*") if path.name != "run.json"]
    assert len(others) > 5
    assert not any(seed in text for text in [*others, said.stdout, said.stderr])

    grade(batch, run, "--only", "s02")
    assert (run / "run.json").read_text() == kept
    assert list(sheet(run)) == ["s01", "s02"]
    assert "another seed" in grade(batch, run, "--seed", 1, status=2).stderr


@pytest.mark.slow
def test_new_weights_apply_to_the_whole_sheet(tmp_path):
    batch, run = write_files(tmp_path / "batch", {"s01.zip": "", "s02.zip": ""}), tmp_path / "run"
    grade(batch, run)
    config = write_files(tmp_path, {"c.toml": "sections.correctness = 80"}) / "c.toml"
    grade(batch, run, "--only", "s02", "--config", config)
    untouched = json.loads((run / "results" / "s01.json").read_text())
    assert untouched["sections"]["correctness"]["max"] == 80


@pytest.mark.acceptance_for("1")
@pytest.mark.slow
@pytest.mark.parametrize("jobs", ["1", "2"])
def test_an_interrupted_batch_keeps_its_results_and_says_so(tmp_path, jobs):
    hanging = zipped(example_files("prefix-sum", "hangs"))
    batch, run = write_files(tmp_path / "b", {"s01.zip": "", "s02.zip": hanging}), tmp_path / "run"
    command = [sys.executable, "-m", "grader", "grade", batch, "--assignment", "prefix-sum"]
    with subprocess.Popen(
        [*command, "--out", run, "--jobs", jobs], stderr=subprocess.PIPE
    ) as process:
        assert any(b"s01" in line for line in process.stderr)
        process.terminate()
        assert b"Stopped early" in process.stderr.read()
    assert process.returncode == 130
    assert [row["status"] for row in sheet(run).values()] == ["graded", "ungraded"]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["check", "prefixsum", "."], "did you mean prefix-sum?"),
        (["check", "sieve", "nowhere.zip"], "nowhere.zip does not exist"),
        (["check", "sieve", ".", "--config", "nowhere.toml"], "nowhere.toml: No such file"),
        (["grade", "nowhere", "--assignment", "sieve", "--out", "run"], "folder of hand-ins"),
        (["grade", ".", "--assignment", "sieve", "--out", "run"], "must lie outside"),
        (["repeat", "sieve", ".", '{"n": 1, "ranks": 2}'], "n: Input should be greater"),
    ],
)
def test_wrong_usage_is_status_2(tmp_path, arguments, words):
    assert words in grader(*arguments, status=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.acceptance_for("compiler")
@pytest.mark.slow
@pytest.mark.parametrize("broken", ["bwrap", "docker", "compiler"])
def test_a_broken_machine_is_status_3_and_nobodys_zero(tmp_path, broken):
    tools = write_files(tmp_path / "tools", {"bin/g++": "#!/bin/sh\necho no licence >&2; exit 1"})
    (tools / "bin" / "g++").chmod(0o755)
    config = write_files(tmp_path, {"c.toml": f'sandbox.toolchains = ["{tools}"]'}) / "c.toml"
    flags, env, words = {
        "bwrap": ([], {"PATH": str(tools)}, "bubblewrap is not installed"),
        "docker": (
            ["--sandbox", "docker"],
            {"DOCKER_HOST": f"unix://{tmp_path}/s"},
            "Cannot reach",
        ),
        "compiler": (["--config", config], {}, "no licence"),
    }[broken]
    batch = write_files(tmp_path / "batch", {"s01.zip": zipped(FLAT)})
    assert words in grade(batch, tmp_path / "run", *flags, status=3, env=env).stderr
    (row,) = sheet(tmp_path / "run").values()
    assert (row["status"], row["correctness"], row["total"]) == ("ungraded", "", "")
    assert words in grader("doctor", *flags, status=3, env=env).stdout


@pytest.mark.acceptance_for("docker", "apptainer")
@pytest.mark.slow
def test_doctor_proves_each_toolchain(sandbox_name):
    said = grader("doctor", "--sandbox", sandbox_name).stdout
    for toolchain in ("g++ with OpenMP", "MPI", "nvcc"):
        assert f"{toolchain} built a test program" in said


@pytest.mark.acceptance_for("flat-", "empty-partition", "biuld")
@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "verdict", "words"),
    [
        ("flat", 'fails = { even-split = "crashed" }', "even-split passed, but should fail"),
        ("empty-partition", "", "fewer-elements-than-threads should pass"),
        ("does-not-compile", 'fails = { build = "timeout" }', "should fail with timeout"),
        ("does-not-compile", 'fails = { biuld = "build_failed" }', "no check is called biuld"),
    ],
)
def test_verify_notices_a_wrong_verdict(tmp_path, example, verdict, words):
    files = example_files("prefix-sum", example) | {"expected.toml": f'about = "x"\n{verdict}'}
    write_files(tmp_path / "prefix-sum" / example, files)
    assert words in grader("verify", "--examples", tmp_path, "--no-perf", status=1).stdout


def commands_under(group, path=()):
    for name, command in getattr(group, "commands", {}).items():
        yield (*path, name), command
        yield from commands_under(command, (*path, name))


COMMANDS = dict(commands_under(typer.main.get_command(app)))


@pytest.mark.parametrize("path", COMMANDS, ids=" ".join)
def test_each_command_has_a_group_and_ends_its_help_with_examples_that_parse(path, monkeypatch):
    groups = {"For students", "For TAs", "For instructors", "For everyone"}
    assert COMMANDS[path[:1]].rich_help_panel in groups
    assert all(parameter.help for parameter in COMMANDS[path].params)

    monkeypatch.setattr("typer.rich_utils.MAX_WIDTH", 80)
    monkeypatch.setattr("typer.rich_utils.FORCE_TERMINAL", False)
    shown = CliRunner().invoke(app, [*path, "--help"], env={"COLUMNS": "80"}).output
    lines = [line.strip() for line in shown.splitlines() if line.strip()]
    examples = COMMANDS[path].epilog.split("\n\n")[1:]
    assert examples
    assert lines[-len(examples) :] == examples

    for words in map(shlex.split, examples):
        assert words[: len(path) + 1] == ["grader", *path]
        named = max((each for each in COMMANDS if each == (*words[1 : len(each) + 1],)), key=len)
        # This parses the flags, and raises on a wrong one. It does not run the command.
        COMMANDS[named].make_context(named[-1], words[len(named) + 1 :])


def test_help_needs_no_heavy_imports():
    said = grader("--help", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    imported = {line.split("|")[-1].strip().partition(".")[0] for line in said.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "cupy", "matplotlib", "hypothesis", "docker"}


def test_the_pytest_plugin_loads_no_library_of_ours():
    code = "import sys, grader.cli.pytest_plugin; print(*sys.modules)"
    imported = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"typer", "rich", "pydantic", "numpy"} & set(imported)
