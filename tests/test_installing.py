"""The wheel, a git URL, the kit and the guide's assignment, each in a clean environment."""

import json
import os
import re
import shutil
import sys

import pytest
from conftest import EXAMPLES, ROOT, brief_course, edited, grader, run, write_files
from desk import serving

pytestmark = pytest.mark.slow

UV = shutil.which("uv") or ROOT / ".uv/bin/uv"
# The tests' own would be empty.
UV_CACHE = {"XDG_CACHE_HOME": os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")}
FILE_IN_GUIDE = re.compile(r"(?m)^`([\w./]+)` [^\n]*:\n\n```\w+\n((?s:.*?))```")


def uv(*words):
    return run(UV, *words, "--quiet", cwd="/", env=UV_CACHE)


def installed(folder, *requirements, python=sys.executable):
    """A function that runs the new environment's `grader`, outside the checkout."""
    uv("venv", "--python", python, folder / "venv")
    locked = ["--constraint", ROOT / "requirements.lock"]
    uv("pip", "install", "--python", folder / "venv", *locked, *requirements)

    def its_grader(*arguments, cwd=folder, **options):
        return run(folder / "venv/bin/grader", *arguments, cwd=cwd, **options)

    return its_grader


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """The working tree as a commit."""
    folder = tmp_path_factory.mktemp("repository")
    left_out = shutil.ignore_patterns(".git", ".venv", ".uv", ".*_cache", "__pycache__", "*.sif")
    shutil.copytree(ROOT, folder, ignore=left_out, dirs_exist_ok=True)
    identity = ["-c", "user.name=tests", "-c", "user.email=tests@localhost"]
    for words in (["init"], ["add", "."], [*identity, "commit", "--message", "All"]):
        run("git", *words, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    uv("build", "--out-dir", folder := tmp_path_factory.mktemp("dist"), repository)
    return next(folder.glob("*.whl"))


def verdicts(done):
    record = json.loads(done.stdout)
    checks = [(c["id"], c["status"], c["reason"], c["found"]) for c in record["checks"]]
    return checks, record["sections"]["correctness"]


@pytest.mark.acceptance_for("wheel")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_grader_grades_a_batch(tmp_path, wheel, repository, source):
    its_grader = installed(tmp_path, wheel if source == "wheel" else f"git+file://{repository}")
    for student, example in (("s01", "flat"), ("s02", "does-not-compile")):
        shutil.copytree(EXAMPLES / "prefix-sum" / example, tmp_path / "batch" / student)
    flags = ["--no-perf"] if source == "git" else []
    its_grader("grade", "batch", "--assignment", "prefix-sum", "--out", "run", *flags)
    good, bad = (json.loads(path.read_text()) for path in sorted(tmp_path.glob("run/results/*")))
    assert [each["sections"]["correctness"]["score"] for each in (good, bad)] == [40, 0]
    assert len(good["benchmarks"]) == (source == "wheel")
    assert (tmp_path / "run/report/index.html").exists()
    if source == "git":
        its_grader("init", "course")
        commit = run("git", "rev-parse", "HEAD", cwd=repository).stdout
        assert f"{repository}@{commit}" in (tmp_path / "course/requirements.txt").read_text()
    with serving(tmp_path / "run", command=[tmp_path / "venv/bin/grader"], cwd=tmp_path) as desk:
        for page in ("", "queue", "similar", "static/desk.js", "static/desk.css"):
            assert desk.ask(page)[0] == 200


@pytest.fixture(scope="module")
def kit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("kit")
    grader("kit", "--out", folder / "kit")
    return installed(folder, f"{folder / 'kit'}[cuda,python]")


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("example", "flags"),
    [
        ("prefix-sum/empty-partition", []),
        ("reduction/max-from-zero", ["--check", "negative-values"]),
        ("sieve/leaves-out-n", ["--check", "sieve3-[ops]*[ny]"]),
    ],
)
def test_the_kit_gives_the_full_graders_verdicts(kit, example, flags):
    arguments = ["check", EXAMPLES / example, "--no-perf", "--json", "--seed", 4711, *flags]
    assert verdicts(kit(*arguments, status=1)) == verdicts(grader(*arguments, status=1))


def test_the_kit_says_how_to_add_what_only_the_staff_needs(kit, tmp_path):
    roster = write_files(tmp_path, {"roster.xlsx": b"PK\3\4"}) / "roster.xlsx"
    said = kit("rescore", tmp_path, "--roster", roster, status=3).stderr
    assert "install" in said
    assert said.endswith(" babel canvasapi flask mammoth openpyxl scipy submitit waitress\n")


@pytest.mark.acceptance
def test_the_scans_kit_takes_under_300_mb_with_pip(tmp_path):
    grader("kit", "--out", tmp_path / "kit", "--assignment", "prefix-sum")
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    run(tmp_path / "venv/bin/pip", "install", tmp_path / "kit")
    assert int(run("du", "-s", "--block-size=1", tmp_path / "venv").stdout.split()[0]) < 300e6
    flags = ["--no-perf", "--out", tmp_path / "out"]
    said = run(tmp_path / "venv/bin/grader", "check", EXAMPLES / "prefix-sum/flat", *flags, cwd="/")
    assert "40 / 40" in said.stdout


@pytest.mark.acceptance
@pytest.mark.parametrize("assignment", ["prefix-sum", "sieve", "reduction"])
def test_the_kit_gives_every_example_its_verdict(kit, assignment):
    flags = ["--examples", EXAMPLES, "--assignment", assignment, "--brief", "--jobs", 2]
    assert " 0 wrong" in kit("verify", *flags).stdout


@pytest.mark.acceptance
def test_the_kit_estimates_speed_and_says_so(kit, tmp_path):
    quick = """timing = { seconds = 1, seconds_in_doubt = 1 }
        assignments.prefix-sum.benchmarks.scan.size = 4194304
        assignments.prefix-sum.scaling.enabled = false"""
    config = brief_course(tmp_path, "prefix-sum", ["even-split"], quick)
    example = EXAMPLES / "prefix-sum/flat"
    said = kit("check", example, "--config", config, "--out", tmp_path / "out").stdout
    assert "scan: an estimated " in said
    record = json.loads((tmp_path / "out/results/flat.json").read_text())
    (timed,) = record["benchmarks"]
    factor = 85 * 1.75  # the course's baseline_ratio, times the reference's gain
    ratios = [factor * each["submission"] / each["reference"] for each in timed["rounds"]]
    assert min(ratios) <= timed["ratio"] <= max(ratios)
    assert record["sections"]["performance"]["state"] == "provisional"
    assert record["sections"]["performance"]["why"].startswith("an estimate")


@pytest.mark.acceptance_for("sieve", "reduction")
@pytest.mark.parametrize("assignment", ["prefix-sum", "sieve", "reduction"])
def test_a_new_course_verifies_its_examples(tmp_path, assignment):
    grader("init", cwd=tmp_path)
    said = grader("verify", "--no-perf", "--assignment", assignment, cwd=tmp_path).stdout
    assert " 0 wrong" in said


@pytest.mark.acceptance
def test_the_guides_assignment_works_from_outside_the_package(tmp_path, wheel):
    files = dict(FILE_IN_GUIDE.findall((ROOT / "docs/program-assignments.md").read_text()))
    assert len(files) == 5
    assert sum(text.count("\n") for text in files.values()) < 100
    grader("init", course := tmp_path / "course")
    files["grader.toml"] = (course / "grader.toml").read_text() + files["grader.toml"]
    its_grader = installed(tmp_path, wheel, write_files(course, files))

    right = files["histogram/reference/histogram.cpp"].encode()
    (private,) = tmp_path.glob("venv/lib/*/site-packages/histogram/reference/histogram.cpp")
    hand_ins = {
        "s01.cpp": right,
        "s02.cpp": edited(right, "i = 0", "i = 1"),
        "s03.cpp": f'#include "{private}"',
    }
    batch = write_files(tmp_path / "batch", hand_ins)
    its_grader("grade", batch, "--assignment", "histogram", "--out", "run", "--jobs", 2, cwd=course)
    good, wrong, copying = (json.loads(p.read_text()) for p in sorted(course.glob("run/results/*")))
    assert good["sections"]["correctness"]["score"] == 40
    assert good["benchmarks"][0]["ratio"] > 0
    assert [check["reason"] for check in wrong["checks"][:3]] == [
        None,
        "wrong_answer",
        "wrong_answer",
    ]
    assert wrong["checks"][2]["smallest"]["size"] == 1
    assert copying["checks"][0]["reason"] == "outside_file"

    command = ["kit", "--out", tmp_path / "kit", "--assignment", "histogram"]
    stray = write_files(private.parents[1], {"baseline/mine.cpp": right}) / "baseline/mine.cpp"
    assert "is a copy of its reference/" in its_grader(*command, status=2, cwd=course).stderr
    stray.rename(stray.with_suffix(".cpp.orig"))
    assert (
        "reference/histogram.cpp" in its_grader(*command, cwd=course).stdout.split("Kept back")[1]
    )
    assert {b"reduction(+ : counts)" in p.read_bytes() for p in tmp_path.glob("kit/**/*.cpp*")} == {
        False
    }
    (tmp_path / "student").mkdir()
    students = installed(tmp_path / "student", tmp_path / "kit")
    starter = tmp_path / "kit/starter/histogram"
    assert "the core check shared-work failed" in students("check", starter, status=1).stdout
    assert (
        "an estimated" in students("check", write_files(starter, {"histogram.cpp": right})).stdout
    )
