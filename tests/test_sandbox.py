"""One suite for every sandbox. Each unruly program ends by itself if it is not contained."""

import os
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pytest
from conftest import ROOT, needs_apptainer, needs_docker, write_files

from grader.model.course import Limits
from grader.sandbox import Ending, Job, Sandbox, Spec
from grader.util.errors import MachineError

LIMITS = Limits(seconds=10, memory_mb=100, processes=20, disk_mb=8, output_kb=64)


@pytest.fixture
def spec(course, sandbox_name):
    return Spec(course.with_sandbox(sandbox_name).sandbox, LIMITS, (min(os.sched_getaffinity(0)),))


@pytest.fixture
def sandbox(spec):
    with Sandbox(spec) as started:
        yield started


def shell(sandbox, script, limits=LIMITS, **options):
    return sandbox.run(Job(["sh", "-c", script], limits, **options))


def python(sandbox, script):
    return sandbox.run(Job(["python3", "-c", script], LIMITS))


def running(marker):
    return [p for p in psutil.process_iter(["cmdline"]) if marker in (p.info["cmdline"] or [])]


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met


def test_files_go_in_and_new_ones_come_back(sandbox):
    content = os.urandom(3 << 20)
    script = "cp in/data out.bin; echo said; echo warned >&2; exit 7"
    outcome = shell(sandbox, script, files={"in/data": content}, collect=["*"])
    assert (outcome.ending, outcome.status) == (Ending.EXITED, 7)
    assert (outcome.stdout, outcome.stderr) == ("said\n", "warned\n")
    assert outcome.files == {"out.bin": content}


def test_links_and_pipes_are_not_collected(sandbox):
    script = "ln -s /usr/bin/env file; ln -s /usr/bin folder; mkfifo pipe"
    assert shell(sandbox, script, collect=["*"]).files == {}


def test_nothing_is_left_for_the_next_job(sandbox):
    shell(sandbox, "mkdir -p a/b; touch a/b/c ~/d /dev/shm/e; chmod 0 a/b a .; chmod 500 ~")
    left = shell(sandbox, "find ~ /dev/shm -mindepth 1 -printf '%P\\n'").stdout
    assert set(left.split()) == {"stdin", "work"}


def test_no_other_place_carries_a_word_to_the_next_job(sandbox):
    pruned = " ".join(f"-path {each} -prune -o" for each in ("/proc", "/usr", "/opt"))
    no_device = "-exec test ! -c {} ';'"
    found = shell(sandbox, f"find / {pruned} -writable ! -type l {no_device} -print").stdout.split()
    places = [each for each in found if not each.startswith(("/scratch", "/dev/shm"))]
    assert set(places) <= {"/dev", "/dev/mqueue", "/dev/pts"}  # the last takes no files
    shell(sandbox, "touch /dev/planted /dev/mqueue/planted; rm /dev/fd && echo planted >/dev/fd")
    assert shell(sandbox, "find /dev -name planted -o -name fd -type f").stdout == ""


def test_the_user_is_unprivileged_and_the_system_read_only(sandbox):
    assert int(shell(sandbox, "id -u").stdout) > 0
    assert "CapEff:\t0000000000000000" in shell(sandbox, "cat /proc/self/status").stdout
    for folder in ("/", "/usr", "/etc", "/tmp"):
        assert not shell(sandbox, f"touch {folder}/planted").ok


def test_private_files_and_the_references_are_out_of_reach(sandbox, tmp_path):
    write_files(tmp_path, {"secret": "seed"})
    for path in (tmp_path / "secret", ROOT / "reference/sieve/native/sieve3.c"):
        assert path.exists()
        assert not shell(sandbox, f"cat '{path}'").ok


def test_a_private_folder_inside_a_toolchain_stays_hidden(course, tmp_path):
    write_files(tmp_path, {"tool": "shown", "run/run.json": "seed", "batch.zip": "others"})
    tmp_path.chmod(0o755)
    settings = course.sandbox.model_copy(update={"toolchains": [tmp_path]})
    private = (tmp_path / "run", tmp_path / "batch.zip")
    with Sandbox(Spec(settings, LIMITS, tuple(os.sched_getaffinity(0)), False, private)) as sandbox:
        assert shell(sandbox, f"cd '{tmp_path}'; cat tool run/run.json batch.zip").stdout == "shown"


def test_the_graders_environment_stays_outside(spec, monkeypatch):
    monkeypatch.setenv("COURSE_TOKEN", "hunter2")
    with Sandbox(spec) as sandbox:
        assert "hunter2" not in shell(sandbox, "env").stdout


@needs_apptainer
def test_apptainer_mounts_nothing_of_the_users(course, tmp_path, monkeypatch):
    """.ci/run's Apptainer also has a site's mounts: all of /tmp, and every file system."""
    secret = write_files(tmp_path, {"home/secret": "seed"}) / "home/secret"
    monkeypatch.chdir(secret.parent)
    for name in ("HOME", "APPTAINER_BIND", "APPTAINER_HOME", "SINGULARITY_BINDPATH"):
        monkeypatch.setenv(name, str(secret.parent))
    with Sandbox(Spec(course.with_sandbox("apptainer").sandbox, LIMITS, (0,))) as sandbox:
        assert shell(sandbox, f"cat {secret} secret ~/secret").stdout == ""
        assert str(tmp_path) not in shell(sandbox, "cat /proc/self/mountinfo").stdout


def test_a_program_keeps_to_its_cores(sandbox, spec):
    script = "import os; os.sched_setaffinity(0, range(512)); print(*os.sched_getaffinity(0))"
    assert python(sandbox, script).stdout == f"{spec.cores[0]}\n"


def test_standard_input_is_empty(sandbox):
    assert shell(sandbox, "wc -c").stdout == "0\n"


def test_time_limit(sandbox):
    assert shell(sandbox, "sleep 20", LIMITS.stretched(0.02)).ending == Ending.TIMEOUT
    assert sandbox.ledger.timeout_seconds > 0 == sandbox.ledger.program_seconds


@pytest.mark.parametrize(
    ("script", "ending"),
    [
        ("python3 -c 'kept = b\"x\" * (300 << 20)'", Ending.OUT_OF_MEMORY),
        (
            "for i in 1 2 3; do python3 -c 'import time; k = b\"x\" * (50 << 20); time.sleep(5)' &"
            " done; wait",
            Ending.OUT_OF_MEMORY,
        ),
        ("for i in $(seq 100); do sleep 5 & done; wait", Ending.PROCESS_LIMIT),
        ("head -c 100M /dev/zero >big", Ending.DISK_LIMIT),
        ("head -c 6M /dev/zero >a; head -c 6M /dev/zero >/dev/shm/b", Ending.DISK_LIMIT),
        ("seq 5000 | xargs touch", Ending.DISK_LIMIT),
        ("yes | head -c 100M", Ending.OUTPUT_LIMIT),
    ],
)
def test_each_limit_has_its_own_ending(sandbox, script, ending):
    outcome = shell(sandbox, script)
    assert outcome.ending == ending
    assert len(outcome.stdout) <= LIMITS.output_bytes + 1
    assert shell(sandbox, "echo alive").stdout == "alive\n"


def test_a_child_does_not_outlive_its_job(sandbox):
    assert shell(sandbox, "setsid sleep 20.125 & sleep 0.1").ok
    assert not running("20.125")


def test_a_program_cannot_kill_or_impersonate_the_agent(sandbox):
    outcome = shell(sandbox, "for s in KILL STOP INT; do kill -$s 1; done; echo x >/proc/1/fd/1")
    assert "Permission denied" in outcome.stderr
    assert shell(sandbox, "echo alive").stdout == "alive\n"


def test_a_paused_program_is_frozen_and_goes_on(sandbox):
    script = "sleep 20.25 & until grep -qx sleep /proc/$!/comm; do :; done\n"
    script += "echo -n p >paused.fifo; head -c 1 go.fifo >/dev/null; cat question"
    job = Job(["sh", "-c", script], LIMITS, pauses=True)
    assert sandbox.run(job).ending == Ending.PAUSED
    (background,) = running("20.25")
    assert eventually(lambda: background.status() == psutil.STATUS_STOPPED)
    assert sandbox.run(replace(job, argv=(), files={"question": b"42"})).stdout == "42"
    assert sandbox.paused is None


def test_killing_the_grader_ends_its_sandbox(sandbox_name):
    script = (
        "import os; from grader.model.course import load_course; from grader.sandbox import *\n"
        f"course = load_course().with_sandbox('{sandbox_name}')\n"
        "spec = Spec(course.sandbox, course.limits.build, tuple(os.sched_getaffinity(0)))\n"
        "Sandbox(spec).__enter__().run(Job(['sleep', '40.5'], course.limits.build))"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT) as grader:
        assert eventually(lambda: running("40.5"))
        grader.kill()
    assert eventually(lambda: not running("40.5"))
    if sandbox_name == "docker":
        import docker

        containers = docker.from_env().api.containers
        assert eventually(lambda: not containers(all=True, filters={"label": "pargrade"}))


def test_without_a_sandbox_limits_still_hold(course):
    spec = Spec(course.with_sandbox("none").sandbox, LIMITS, tuple(os.sched_getaffinity(0)))
    with Sandbox(spec) as sandbox:
        folder = shell(sandbox, "pwd").stdout.strip()
        outcome = shell(sandbox, "setsid sleep 20.75 & sleep 20", LIMITS.stretched(0.02))
        assert outcome.ending == Ending.TIMEOUT
        assert not running("20.75")
    assert not os.path.exists(folder)


@needs_docker
def test_a_missing_image_says_how_to_build_it(course):
    settings = course.sandbox.model_copy(update={"name": "docker", "image": "pargrade-unbuilt"})
    with pytest.raises(MachineError, match="docker build -t pargrade-unbuilt"):
        Sandbox(Spec(settings, LIMITS, (0,))).__enter__()


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can start a separate user")
def test_a_separate_user_reaches_only_what_is_open_and_leaves_nothing(course, tmp_path):
    spec = Spec(course.with_sandbox("user").sandbox, LIMITS, tuple(os.sched_getaffinity(0)))
    write_files(tmp_path, {"secret": "seed"}).chmod(0o700)
    with Sandbox(spec) as sandbox:
        assert not shell(sandbox, f"cat {tmp_path}/secret").ok
        left = shell(sandbox, "pwd; mktemp -p /tmp; mktemp -dp /dev/shm").stdout.split()
        with pytest.raises(MachineError, match="stopped answering"):
            shell(sandbox, "setsid sleep 20.875 & sleep 0.1; kill -9 $PPID")
    assert not running("20.875")
    assert [os.path.exists(path) for path in left] == [False] * 3
