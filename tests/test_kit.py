"""What a course publishes, and what it keeps."""

import json
import re
import shutil
import sys
import tomllib
import zipfile

import pytest
from conftest import EXAMPLES, ROOT, example_files, grader, run, write_files

from grader.actions.publishing import public_code
from grader.actions.publishing.folder import publish, write_new
from grader.actions.publishing.kit import kit_files
from grader.actions.publishing.specification import specification
from grader.assignments import load_assignment
from grader.assignments.materials import Materials, files_under
from grader.model.course import load_course
from grader.util.errors import UsageError

CODE = (".c", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".py")
# Shorter runs are idioms that any two programs share.
RUN = 40


def runs_of_tokens(content):
    code = re.sub(rb"(?m)^(#\s*include|import|from) .*", b"", content)
    tokens = re.findall(rb"\w+|[^\w\s]", code)
    return {tuple(tokens[at : at + RUN]) for at in range(len(tokens) - RUN)}


def solutions():
    references = [*ROOT.glob("reference/*/native/*"), *ROOT.glob("reference/*/python/*")]
    return [path for path in [*references, *EXAMPLES.glob("*/*/*")] if path.suffix in CODE]


def leaks(files):
    """The solutions that share a run of tokens with these files. The baselines are public."""
    baselines = (path.read_bytes() for path in ROOT.glob("reference/*/baseline/*"))
    published = set().union(*map(runs_of_tokens, files.values()))
    published -= set().union(*map(runs_of_tokens, baselines))
    return [path for path in solutions() if runs_of_tokens(path.read_bytes()) & published]


@pytest.mark.slow
def test_no_solutions_text_is_in_the_kit(course):
    files = kit_files(course, list(course.assignments))
    assert len(solutions()) > 150
    assert leaks(files) == []
    assert not [
        name for name in files if re.search("native/|reference/.*/python/|submiss.*/", name)
    ]

    sieve3 = ROOT / "reference/sieve/native/sieve3.c"
    assert sieve3 in leaks({"planted": b" ".join(sieve3.read_bytes().split()[200:300])})


def test_the_list_of_public_files_is_up_to_date(course):
    """A new file that no module imports needs an entry in public_files.toml."""
    kit = kit_files(course, list(course.assignments))
    ours = [f"{top}/{n}" for top in ("grader", "reference/warps") for n in files_under(ROOT / top)]
    assert [name for name in ours if name not in kit] == []
    assert [name for name in public_code.listed_files() if name not in kit] == []


def test_a_stray_file_among_the_graders_own_is_not_published(tmp_path, monkeypatch, course):
    before = kit_files(course, ["sieve"])
    for package in ("grader", "reference"):
        shutil.copytree(ROOT / package, tmp_path / package, ignore=shutil.ignore_patterns("*.pyc"))
    strays = [
        *("grader/token.txt", "grader/api.py.bak", "grader/judging/sieve3.py"),
        *("grader/mine/__init__.py", "grader/platforms/cuda/emulator/runtime/solution.cpp"),
        *("grader/actions/publishing/templates/kit/exam.md", "reference/warps/answers.py"),
    ]
    write_files(tmp_path, dict.fromkeys(strays, "secret = 1"))
    monkeypatch.setattr(public_code, "package_folder", tmp_path.joinpath)
    assert kit_files(course, ["sieve"]) == before


def test_importing_a_reference_does_not_publish_it():
    definition = {"reference/sieve/assignment.py": b"from reference.sieve.python import sieve3"}
    assert public_code.public_code(definition) == public_code.public_code({})


def test_an_assignment_publishes_its_known_parts_and_those_it_names(tmp_path, monkeypatch, course):
    public = ["assignment.py", "contract.md", "baseline/a.c", "starter/a.c", "adapter.cpp"]
    private = ["exam.md", "other.cpp", "native/a.c", "python/a.py", "baseline/a.c.orig"]
    write_files(tmp_path, {name: f"# {name}" for name in public + private})
    materials = Materials(tmp_path, also_public=("adapter.cpp",))
    monkeypatch.setitem(
        vars(load_assignment("prefix-sum", ROOT / "grader.toml")), "materials", materials
    )
    published = [n for n in kit_files(course, ["prefix-sum"]) if "reference/prefix_sum/" in n]
    assert sorted(published) == sorted(f"reference/prefix_sum/{name}" for name in public)


def test_the_kit_has_the_courses_values_but_not_its_remarks_or_machines(tmp_path):
    text = """# the exam is on sieve3
        sandbox = { name = "docker", toolchains = ["/cluster/gcc"] }
        deadline = { due = 2031-10-03T23:59:00, time_zone = "Europe/Berlin" }
        [assignments.sieve]
        checks.sieve1-small-n.enabled = false
        benchmarks.sieve3 = { full_marks = 4, no_marks = 36 }
    """
    course = load_course(write_files(tmp_path, {"c.toml": text}) / "c.toml")
    files = kit_files(course, ["sieve"])
    assert not any(word in each for each in files.values() for word in (b"exam is", b"/cluster/"))
    public = tomllib.loads(files["grader/grader.toml"].decode())
    assert list(public["assignments"]) == ["sieve"]
    assert not [name for name in files if name.startswith("reference/prefix_sum")]
    assert (public["sandbox"]["name"], public["timing"]["against"]) == ("bwrap", "baseline")
    assert public["fixing"] == {"seconds": 0}
    reread = load_course(write_files(tmp_path, files) / "grader/grader.toml")
    assert reread.assignments["sieve"] == course.assignments["sieve"]

    said = specification(course, ["sieve"]).decode()
    # The thresholds are multiplied by the reference's gain of 1.75.
    assert "| `sieve3` | 20 | 200,000,000 | 4 | 7x | 21x | 63x |" in said
    assert "2031-10-03 at 23:59 (Europe/Berlin)" in said
    assert "sieve1-small-n" not in said
    points = re.findall(r"(?m)^\| `\S+` \| (?:core|edge|rule) \| ([\d.]+) ", said)
    assert sum(map(float, points)) == pytest.approx(40, abs=0.2)


@pytest.mark.parametrize(("name", "expected"), [("prefix-sum", []), ("sieve", ["openmpi"])])
def test_a_kit_installs_only_the_tools_of_its_platform(course, name, expected):
    project = tomllib.loads(kit_files(course, [name])["pyproject.toml"].decode())["project"]
    assert re.findall(r"openmpi|mpi4py|numba|cuda", str(project["dependencies"])) == expected
    assert "numba" in str(project["optional-dependencies"]["python"])


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "latin-1"])
def test_a_contract_may_be_saved_on_windows(tmp_path, encoding):
    write_files(tmp_path, {"contract.md": "Up to ±9.\r\nExactly.\r\n".encode(encoding)})
    assert Materials(tmp_path).contract() == "Up to ±9.\nExactly."


def test_publishing_again_replaces_its_own_files_and_no_others(tmp_path):
    write_files(tmp_path, {".git/HEAD": "main"})
    publish(tmp_path, {"old/gone": b"1", "kept": b"1", "edited": b"1"})
    write_files(tmp_path, {"edited": "by a TA", "own": "by a TA"})
    with pytest.raises(UsageError, match="its own version of edited"):
        publish(tmp_path, {"kept": b"2", "edited": b"2"})
    assert (tmp_path / "kept").read_text() == "1"
    publish(tmp_path, {"kept": b"2"})
    left = {path.name: path.read_text() for path in tmp_path.glob("[!.]*")}
    assert left == {"kept": "2", "edited": "by a TA", "own": "by a TA"}


def test_a_folder_with_other_work_is_not_published_into_or_overwritten(tmp_path):
    write_files(tmp_path, {"solution.c": "secret"})
    with pytest.raises(UsageError, match=r"solution\.c, which would be published"):
        publish(tmp_path, {"new": b""})
    with pytest.raises(UsageError, match=r"its own version of solution\.c"):
        write_new(tmp_path, {"new": b"", "solution.c": b""})
    assert [path.name for path in tmp_path.iterdir()] == ["solution.c"]


@pytest.mark.slow
def test_the_bundle_has_gradescopes_layout_and_a_seed_of_its_own(tmp_path):
    seeds = set()
    for name in ("a.zip", "b.zip"):
        grader("gradescope", "sieve", "--out", tmp_path / name)
        with zipfile.ZipFile(tmp_path / name) as bundle:
            seeds.add(json.loads(bundle.read("settings.json"))["seed"])
            for script in ("setup.sh", "run_autograder"):
                assert bundle.getinfo(script).external_attr >> 16 & 0o111
    assert len(seeds) == 2


@pytest.mark.acceptance
@pytest.mark.slow
def test_where_there_are_namespaces_the_autograder_uses_them(tmp_path):
    """And a reduction gets its correctness marks, with a GPU or without."""
    write_files(tmp_path / "submission", example_files("reduction", "textbook"))
    write_files(tmp_path, {"source/settings.json": '{"assignment": "reduction", "seed": 5}'})
    run(sys.executable, "-m", "grader.cli.autograder", tmp_path)
    results = json.loads((tmp_path / "results/results.json").read_text())
    assert results["extra_data"]["sandbox"] == "bwrap"
    assert results["score"] == 40
