import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import pytest
from hypothesis import settings

from grader.intake import HandIn
from grader.judging import check_hand_in, make_plan
from grader.judging.benches import open_bench
from grader.judging.examples import example_hand_ins
from grader.model.course import load_course
from grader.model.scoring import score
from grader.sandbox.gpu import NoGpu
from grader.util.caching import cache_folder

ROOT = Path(__file__).parents[1]


def whole_examples(stored):
    """A copy of that folder for this run of the tests, with every example put together."""
    copy = Path(tempfile.mkdtemp(prefix="pargrade-submissions-"))
    atexit.register(shutil.rmtree, copy, ignore_errors=True)
    copy.chmod(0o755)  # some tests hand an example to another user
    shutil.copy(stored / "demo.toml", copy)
    for folder in filter(Path.is_dir, stored.iterdir()):
        with example_hand_ins(folder) as examples:
            for hand_in, _ in examples:
                shutil.copytree(hand_in.path, copy / folder.name / hand_in.path.name)
    return copy


EXAMPLES = whole_examples(ROOT / "submissions")
# Its entries are named by a hash of their sources and compilers, so all runs can share them.
KEPT_BUILDS = cache_folder() / "built"
APPTAINER_IMAGE = ROOT / "pargrade.sif"
NAMES_THE_IMAGE = f'sandbox.apptainer_image = "{APPTAINER_IMAGE}"\n'
NO_FIXES = "fixing.seconds = 0\n"

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=60)
settings.load_profile("seeded")

needs_docker = pytest.mark.skipif(
    "DOCKER_HOST" not in os.environ,
    reason="DOCKER_HOST does not name an engine with the grader's image (.ci/run starts one)",
)


needs_apptainer = pytest.mark.skipif(
    not (shutil.which("apptainer") and APPTAINER_IMAGE.exists()),
    reason="Apptainer is not on PATH, or there is no pargrade.sif (.ci/run provides both)",
)
DOCKER = pytest.param("docker", marks=[needs_docker, pytest.mark.slow])
APPTAINER = pytest.param("apptainer", marks=[needs_apptainer, pytest.mark.slow])
USER = pytest.param(
    "user", marks=pytest.mark.skipif(os.geteuid() != 0, reason="only root can become another user")
)


def pytest_configure(config):
    about = "as `acceptance`, for the cases whose id contains one of these words"
    config.addinivalue_line("markers", f"acceptance_for(*words): {about}")


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    for item in items:
        words = [word for mark in item.iter_markers("acceptance_for") for word in mark.args]
        if any(word in item.callspec.id for word in words):
            item.add_marker(pytest.mark.acceptance)


@pytest.fixture(params=["bwrap", DOCKER, APPTAINER])
def sandbox_name(request):
    return request.param


@pytest.fixture(autouse=True)
def apart_from_the_machine(tmp_path_factory, monkeypatch):
    """No failing input is remembered between tests, and none annotates the CI that runs them."""
    cache = tmp_path_factory.mktemp("cache")
    KEPT_BUILDS.mkdir(parents=True, exist_ok=True)
    (cache / "pargrade").mkdir()
    (cache / "pargrade" / "built").symlink_to(KEPT_BUILDS)
    monkeypatch.setenv("XDG_CACHE_HOME", str(cache))
    monkeypatch.setenv("MPLCONFIGDIR", str(tmp_path_factory.getbasetemp() / "matplotlib"))
    monkeypatch.delenv("GITHUB_ACTIONS", raising=False)


@pytest.fixture
def course():
    return load_course(ROOT / "grader.toml")


@cache
def plan_for(assignment, sandbox="bwrap"):
    return make_plan(load_course(ROOT / "grader.toml").with_sandbox(sandbox), assignment, seed=0)


@pytest.fixture
def build(build_result):
    """As `build_result`, with just the program or the failure."""

    def build(*arguments):
        built, bench = build_result(*arguments)
        return built.made, bench

    return build


@pytest.fixture
def build_result():
    """Builds files in a sandbox that stays open, and returns the result and the bench."""

    def build(assignment, files, program="main"):
        plan = plan_for(assignment)
        bench = sandboxes.enter_context(open_bench(plan))
        files = {name: c if isinstance(c, bytes) else c.encode() for name, c in files.items()}
        return plan.assignment.build(bench, files, program), bench

    with ExitStack() as sandboxes:
        yield build


def brief_course(folder, assignment, keep, more=""):
    """A course file in which only these checks and rules are enabled."""
    settings = plan_for(assignment).settings
    lines = [
        f"assignments.{assignment}.{table}.{name}.enabled = false"
        for table, names in (("checks", settings.checks), ("rules", settings.rules))
        for name in names
        if name not in keep
    ]
    course = NAMES_THE_IMAGE + "\n".join([more, *lines, NO_FIXES * ("fixing" not in more)])
    return write_files(folder, {"brief.toml": course}) / "brief.toml"


def graded(assignment, hand_in, keep, more="", sandbox="bwrap"):
    """The record of a hand-in under `brief_course`. Of the sieves, just those named are built."""
    with tempfile.TemporaryDirectory() as folder:
        course = load_course(brief_course(Path(folder), assignment, keep, more))
    plan = make_plan(course.with_sandbox(sandbox), assignment, seed=0)
    programs = [name for name in plan.assignment.programs if any(name in each for each in keep)]
    return score(check_hand_in(plan, HandIn("s01", hand_in, programs)).findings, course)


def reasons(record):
    return {check.id: check.reason for check in record.checks if check.reason}


def edited(source, old, new):
    assert source.count(old.encode()) == 1
    return source.replace(old.encode(), new if isinstance(new, bytes) else new.encode())


def require_gpu(sandbox="bwrap"):
    if isinstance(plan_for("reduction", sandbox).host.gpu, NoGpu):
        pytest.skip("there is no GPU")


def grader(*arguments, status=0, cwd=ROOT, env=None):
    return run(sys.executable, "-m", "grader", *arguments, status=status, cwd=cwd, env=env)


def run(*words, status=0, cwd=ROOT, env=None):
    done = subprocess.run(
        list(map(str, words)), capture_output=True, text=True, cwd=cwd, env=os.environ | (env or {})
    )
    assert done.returncode == status, done.stdout + done.stderr
    return done


def write_files(folder, files):
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def example_files(assignment, name):
    folder = EXAMPLES / assignment / name
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}
