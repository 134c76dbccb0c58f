"""A pause or a busy machine costs no marks, and a hang is a timeout all the same."""

import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace

import psutil
import pytest
from conftest import EXAMPLES, ROOT, needs_docker
from test_checking import large_case
from test_sandbox import eventually, running

from grader.model.course import Limits
from grader.sandbox import Ending, Job, Sandbox, Spec, bwrap, docker, session
from grader.sandbox.backend import agent_command
from grader.sandbox.inside import clock
from grader.sandbox.inside.clock import Sample
from grader.sandbox.inside.family import Thread
from grader.util.errors import MachineError

LIMITS = Limits(seconds=0.6, memory_mb=200, processes=40, disk_mb=8, output_kb=64)
CORES = tuple(sorted(os.sched_getaffinity(0)))
LOOP = "while :; do :; done"
WORKS = "python3 -S -c 'import time\nwhile time.process_time() < 0.3: pass'"
NAPS = ["python3", "-S", "-c", "import time; time.sleep(1); time.sleep(0.2)"]
MARKER = f"naps-{os.getpid()}"


@pytest.fixture
def sandbox(course):
    with Sandbox(Spec(course.sandbox, LIMITS, CORES[-1:])) as started:
        yield started


@contextmanager
def busy(cores, count=8):
    """Each has a session of its own, since Linux may share the cores out by session."""
    with ExitStack() as stack:
        for _ in range(count):
            loop = subprocess.Popen(["sh", "-c", LOOP], start_new_session=True)
            stack.enter_context(loop)
            stack.callback(loop.kill)
            os.sched_setaffinity(loop.pid, cores)
        yield


def pause(processes, seconds):
    def send(number):
        for each in processes:
            with suppress(psutil.NoSuchProcess):
                each.send_signal(number)

    send(signal.SIGSTOP)
    try:
        time.sleep(seconds)
    finally:
        send(signal.SIGCONT)


def running_program(marker):
    assert eventually(lambda: running(marker))
    return running(marker)[0]


@pytest.mark.slow
@pytest.mark.parametrize("with_agent", [True, False])
def test_a_pause_does_not_count(sandbox, with_agent):
    """The job is a resumed one, such as a timed run, which cannot simply be repeated."""
    gate = 'printf p >paused.fifo; head -c 1 go.fifo >/dev/null; exec "$@" "$MARKER"'
    argv, limits = ["sh", "-c", gate, "sh", *NAPS], LIMITS.stretched(4)
    assert sandbox.run(Job(argv, limits, env={"MARKER": MARKER}, pauses=True)).ok
    with ThreadPoolExecutor(1) as beside:
        outcome = beside.submit(sandbox.resume, limits)
        program = running_program(MARKER)
        pause([program, program.parent()] if with_agent else [program], 2.5)
        assert outcome.result().ok


@pytest.mark.slow
def test_a_run_that_fails_across_a_pause_is_repeated(sandbox):
    with ThreadPoolExecutor(1) as beside:
        outcome = beside.submit(sandbox.run, Job([*NAPS, MARKER], LIMITS.stretched(20)))
        program = running_program(MARKER)
        agent = program.parent()
        agent.suspend()
        program.kill()
        pause([agent], 1.5)
        assert outcome.result().ok


@pytest.mark.acceptance_for("docker", "apptainer")
@pytest.mark.slow
def test_a_pause_of_everything_outlasts_the_wait_for_an_answer(sandbox_name):
    script = (
        "import os; from grader.model.course import load_course; from grader.sandbox import *\n"
        "from grader.sandbox import session\n"
        f"course = load_course().with_sandbox('{sandbox_name}')\n"
        "limits = course.limits.run.model_copy(update={'seconds': 2})\n"
        "with Sandbox(Spec(course.sandbox, limits, tuple(os.sched_getaffinity(0)))) as sandbox:\n"
        "    session.MOST_STRETCH, session.SPARE_SECONDS, session.SECONDS_OF_GRACE = 1, 0, 1\n"
        f"    assert sandbox.run(Job({[*NAPS, MARKER]}, limits)).ok"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT) as grader:
        program = running_program(MARKER)
        pause([psutil.Process(grader.pid), program.parent(), program], 4.5)
    assert grader.returncode == 0


@pytest.mark.slow
def test_busy_neighbours_use_up_none_of_the_limits(sandbox):
    copies = (
        "cp \"$(command -v sh)\" own; ./own -c 'i=0; while [ $((i+=1)) -lt 50000 ]; do :; done'"
    )
    builds = Job(["sh", "-c", copies], LIMITS.stretched(10))
    alone = sandbox.run(builds).counted
    with busy(sandbox.spec.cores):
        assert sandbox.run(Job(["sh", "-c", WORKS], LIMITS)).ok
        assert sandbox.run(Job(["sh", "-c", f"cat; {WORKS}"], LIMITS.stretched(3.5))).ok
        assert sandbox.run(replace(builds, own_programs_seconds=3 * alone + 0.1)).incidents == []


@pytest.mark.acceptance_for("asleep-4", "itself-4", "children-4", "polls-4")
@pytest.mark.slow
@pytest.mark.parametrize("neighbours", [0, 4])
@pytest.mark.parametrize(
    "script",
    [
        LOOP,
        "sleep 600",
        "while :; do kill -STOP $$; done",
        f"for i in $(seq 30); do setsid sh -c '{LOOP}' & done; wait",
        "while :; do env true; done",
        "python3 -S -c 'import time\nwhile True: time.sleep(1e-4)'",
    ],
    ids=["loop", "asleep", "stops itself", "busy children", "brief children", "polls"],
)
def test_a_hang_is_a_timeout(sandbox, script, neighbours):
    with busy(sandbox.spec.cores, neighbours):
        outcome = sandbox.run(Job(["sh", "-c", script], LIMITS.stretched(0.5)))
    assert outcome.ending == Ending.TIMEOUT


@pytest.mark.slow
@pytest.mark.parametrize(("script", "runs"), [("sleep 600", 2), (LOOP, 1)])
def test_a_timeout_is_confirmed_by_cpu_time_or_a_rerun(sandbox, monkeypatch, script, runs):
    attempts, attempt = [], sandbox._attempt
    monkeypatch.setattr(sandbox, "_attempt", lambda job: attempts.append(job) or attempt(job))
    assert sandbox.run(Job(["sh", "-c", script], LIMITS.stretched(2))).ending == Ending.TIMEOUT
    assert len(attempts) == runs


@pytest.mark.slow
def test_a_wait_that_does_not_recur_leaves_no_trace(sandbox):
    """As for a file server or a GPU. The second run's nap is ended from outside."""
    argv = ["sh", "-c", f"python3 -S -c 'import time; time.sleep(600)' {MARKER}-$0; true", "nap"]
    with ThreadPoolExecutor(1) as beside:
        outcome = beside.submit(sandbox.run, Job(argv, LIMITS.stretched(3)))
        first = running_program(f"{MARKER}-nap")
        assert eventually(lambda: not first.is_running())
        running_program(f"{MARKER}-nap").kill()
        assert outcome.result().ok
    assert not sandbox.ledger.timed_out


@pytest.mark.slow
def test_a_python_hand_in_that_sleeps_is_run_again(build, monkeypatch):
    source = "import time\ndef prefix_sum(data):\n    time.sleep(600)\n"
    program, bench = build("prefix-sum", {"prefix_sum.py": source})
    endings, resume = [], bench.sandbox.resume

    def noting(*arguments, **options):
        outcome = resume(*arguments, **options)
        endings.append(outcome.ending)
        return outcome

    monkeypatch.setattr(bench.sandbox, "resume", noting)
    failure = program.isolated().judge(bench.giving_up_after(0.3), large_case(4, 1))
    assert (failure.reason, endings) == ("timeout", [Ending.TIMEOUT] * 2)


@pytest.mark.acceptance_for("/task/")
@pytest.mark.slow
@pytest.mark.parametrize("absent", ["/(sched)?stat$", "/task/"])
@pytest.mark.parametrize("script", [LOOP, "sleep 600"], ids=["loop", "asleep"])
def test_a_hang_is_a_timeout_where_proc_lacks_a_file(course, monkeypatch, absent, script):
    with lacking(absent, course, monkeypatch) as sandbox, busy(sandbox.spec.cores, 2):
        assert sandbox.run(Job(["sh", "-c", script], LIMITS.stretched(0.5))).ending == "timeout"


@pytest.mark.acceptance_for("/schedstat$")
@pytest.mark.slow
@pytest.mark.parametrize("absent", ["/schedstat$", "/(sched)?stat$"])
def test_neighbours_cost_nothing_where_proc_lacks_a_file(course, monkeypatch, absent):
    with lacking(absent, course, monkeypatch) as sandbox, busy(sandbox.spec.cores, 4):
        assert sandbox.run(Job(["sh", "-c", WORKS], LIMITS)).ok


@needs_docker
@pytest.mark.slow
def test_a_docker_containers_quota_uses_up_none_of_the_limits(course, monkeypatch):
    describe = docker._options
    quota = {"nano_cpus": 250_000_000}
    monkeypatch.setattr(docker, "_options", lambda spec: describe(spec) | quota)
    with Sandbox(Spec(course.with_sandbox("docker").sandbox, LIMITS, CORES)) as sandbox:
        assert sandbox.run(Job(["sh", "-c", WORKS], LIMITS.stretched(1.5))).ok
        assert sandbox.run(Job(["sh", "-c", LOOP], LIMITS)).ending == Ending.TIMEOUT


def lacking(absent, course, monkeypatch):
    """A sandbox whose agent finds no file whose path fits this pattern."""
    hiding = (
        "import builtins, re\n"
        "def hiding(path, *rest, real=open, **more):\n"
        f"    return real('/absent' if re.search({absent!r}, str(path)) else path, *rest, **more)\n"
        "builtins.open = hiding\n"
    )

    def command(*arguments, **options):
        *python, boot, sources, settings = agent_command(*arguments, **options)
        return [*python, hiding + boot, sources, settings]

    monkeypatch.setattr(bwrap, "agent_command", command)
    return Sandbox(Spec(course.sandbox, LIMITS, CORES[-1:]))


def test_a_timeout_that_cannot_be_confirmed_is_the_machines_fault(sandbox, monkeypatch):
    monkeypatch.setattr(session, "MOST_STRETCH", 1)
    monkeypatch.setattr(session, "SPARE_SECONDS", 0)
    with busy(sandbox.spec.cores), pytest.raises(MachineError, match="too busy"):
        sandbox.run(Job(["sh", "-c", LOOP], LIMITS))
    assert sandbox.run(Job(["true"], LIMITS)).ok


READY = (Thread(ready=True, sleeps=1),) * 2
ASLEEP = (Thread(sleeps=1),) * 2
NAPPING = Thread(sleeps=1), Thread(sleeps=9, ready_seconds=0.025)
BLOCKED = Thread(sleeps=1), Thread(sleeps=9, blocked=True)
WITHOUT_SCHEDSTAT = Thread(sleeps=1), Thread(ready=True, sleeps=9)


@pytest.mark.parametrize(
    ("threads", "own_cores", "busy_cores", "share"),
    [
        ([ASLEEP], 0, 2, 1),
        ([READY, ASLEEP], 1, 2, 1),
        ([READY] * 16, 2, 2, 1),
        ([READY] * 16, 1, 1, 1),
        ([NAPPING], 0.5, 2, 1),
        ([NAPPING], 0.1, 2, 0.6),
        ([READY], 0.2, 2, 0.2),
        ([READY] * 2, 1, 2, 0.25),  # either may have been spinning for the other
        ([READY] * 2, 0.3, 2, 0.05),
        ([READY], 0.25, 0.25, 0.25),  # a container's quota, beside idle cores
        ([BLOCKED], 0, 0, 0),
        ([WITHOUT_SCHEDSTAT], 0.2, 2, 0.2),
    ],
)
def test_the_share_of_the_time_that_counts(threads, own_cores, busy_cores, share):
    before, after = (dict(enumerate(each)) for each in zip(*threads, strict=True))
    then, now = Sample(0, 0, before), Sample(0.05 * own_cores, 0.05 * busy_cores, after)
    assert clock.fair_seconds(0.05, then, now) == pytest.approx(0.05 * share)


def test_a_paused_virtual_machine_may_charge_the_pause_as_processor_time(monkeypatch):
    now = 0.0
    monkeypatch.setattr(clock.time, "monotonic", lambda: now)
    monkeypatch.setattr(clock, "sample", lambda: Sample(now, now, {7: READY[0]}))
    watch = clock.Clock(quiet_seconds=0)
    for gap in (0.05, 0.05, 30, 0.05):
        now += gap
        watch.look()
    assert watch.counted == pytest.approx(0.15 + clock.LONGEST_GAP)


def checking(assignment, example, seed):
    argv = [sys.executable, "-m", "grader", "check", assignment, EXAMPLES / assignment / example]
    argv += ["--no-perf", "--json", "--seed", str(seed)]
    return subprocess.Popen(argv, cwd=ROOT, stdout=subprocess.PIPE)


def require_full_marks(grader):
    record = json.loads(grader.communicate()[0])
    assert [check for check in record["checks"] if check["status"] != "passed"] == []
    correctness = record["sections"]["correctness"]
    assert (correctness["score"], correctness["state"]) == (40, "final")


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("assignment", "example", "trials"),
    [
        ("prefix-sum", "flat", 10),
        ("sieve", "textbook", 3),
        ("prefix-sum", "python-flat", 2),
        ("reduction", "textbook", 2),
    ],
)
def test_a_correct_hand_in_keeps_its_marks_beside_8_busy_processes(assignment, example, trials):
    def trial(seed):
        require_full_marks(checking(assignment, example, seed))

    with busy(CORES), ThreadPoolExecutor(5) as side_by_side:
        list(side_by_side.map(trial, range(1, trials + 1)))


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("assignment", "example", "executable", "trials"),
    [("prefix-sum", "flat", "program", 10), ("sieve", "textbook", "sieve1", 1)],
)
@pytest.mark.parametrize("seconds", [8, 30])
def test_a_correct_hand_in_keeps_its_marks_across_a_pause(
    assignment, example, executable, trials, seconds
):
    def paused_in_a_run(top):
        tree = [top, *top.children(recursive=True)]
        with suppress(psutil.NoSuchProcess):
            for each in tree:
                if each.name() == executable and each.status() != psutil.STATUS_ZOMBIE:
                    pause([each, *tree], seconds)
                    return True
        return False

    def trial(seed):
        time.sleep(3 * seed)
        with checking(assignment, example, seed) as grader:
            assert eventually(lambda: paused_in_a_run(psutil.Process(grader.pid)), 600)
            require_full_marks(grader)

    with ThreadPoolExecutor(trials) as side_by_side:
        list(side_by_side.map(trial, range(1, trials + 1)))
