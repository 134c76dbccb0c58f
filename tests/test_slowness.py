"""Why a right program is slow. How often that is got right is for benchmarks/slowness.py."""

from dataclasses import replace
from html import unescape
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import EXAMPLES, graded, reasons
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.slowness import brief_plan, diagnosed, is_named, read_set
from grader.judging.slowness import measured
from grader.model.results import Place
from grader.model.scoring import score
from grader.platforms.profiling.accesses import REGISTERS, access_of
from grader.platforms.profiling.activity import IDLE, Activity, Doing, Moment, State
from grader.platforms.profiling.code import Instruction
from grader.platforms.profiling.loops import Trait, Verdict
from grader.platforms.profiling.recordings import NOTE, read_recordings
from grader.platforms.profiling.waiting import Waits
from grader.platforms.profiling.working import Work
from grader.reports.html import student_page
from grader.reports.terminal import feedback_text

SLOW = {each["name"]: each for each in read_set("tuning")}


def at(line, state=State.WORKING, call=""):
    return Doing(state, (Place(file="a.c", line=line, code=""),), call)


def waits(*phases, meetings=0, worker="thread"):
    """Each phase is a number of moments, and what the workers do in them."""
    moments = [Moment(workers, meetings) for count, workers in phases for _ in range(count)]
    activity = Activity(moments, moments, cores=len(phases[0][1]))
    return {each.cause: each for each in Waits(activity, worker, 1.0, 16).findings()}


def test_a_serial_section_is_put_in_amdahls_terms():
    found = waits((31, [at(31), *[IDLE] * 3]), (31, [at(34), *[IDLE] * 3]), (38, [at(9)] * 4))
    assert found["serial_section"].evidence == (
        "Thread 0 works alone at lines 31 to 34 for 62% of the time. With that, 16 threads cannot "
        "be more than 3.0 times faster than one."
    )
    assert [(cause, round(each.share, 3)) for cause, each in found.items()] == [
        ("serial_section", 0.465)
    ]


def test_one_that_goes_on_at_the_others_lines_is_late_and_not_serial():
    found = waits((25, [at(9)] * 16), (75, [*[at(12, State.WAITING)] * 15, at(9)]))
    assert list(found) == ["imbalance"]
    assert [place.line for place in found["imbalance"].places] == [9, 12]
    assert found["imbalance"].share == pytest.approx(0.75 * 15 / 16)


@pytest.mark.parametrize(
    ("meetings", "call", "cause"),
    [
        (10, "MPI_Recv", "imbalance"),
        (1e6, "MPI_Recv", "communication"),
        (1e6, "MPI_Barrier", "synchronisation"),
    ],
)
def test_a_wait_is_blamed_on_the_call_only_if_calls_are_many(meetings, call, cause):
    phases = (50, [at(9), at(9)]), (50, [at(9), at(12, State.COMMUNICATING, call)])
    assert list(waits(*phases, meetings=meetings, worker="rank")) == [cause]


def test_more_threads_than_cores_are_no_cause_while_the_cores_are_busy():
    moments = [Moment([at(9), at(9), IDLE, IDLE, IDLE], 0)]
    assert list(Waits(Activity(moments, moments, cores=2), "thread", 1.0, 2).findings()) == []


def of_one_loop(verdict, ratio, speed_up=2):
    """Return the causes, the costliest first, for two threads that never leave this loop."""
    moments = [Moment([at(9), at(9)], 0)]
    activity, loops = Activity(moments, moments, cores=2), SimpleNamespace(verdicts={0: verdict})
    work = Work(activity, loops, "thread", ratio, 1.5, speed_up, None, needs_one_pass=False)
    return sorted(work.findings(), key=lambda each: -each.share)


@pytest.mark.parametrize(
    ("ratio", "causes"),
    [
        (3, ["not_vectorised"]),
        (15, ["not_vectorised"]),
        (22, ["not_vectorised"]),
        (50, ["not_vectorised", "extra_work"]),
        (300, ["extra_work", "not_vectorised"]),
    ],
)
def test_what_a_wide_vector_would_gain_is_not_called_extra_work(ratio, causes):
    assert [each.cause for each in of_one_loop(Verdict(Trait.SCALAR, 4), ratio)] == causes


def test_threads_that_gain_little_are_not_only_told_that_they_repeat_each_other():
    (found,) = of_one_loop(Verdict(Trait.PLAIN), ratio=37, speed_up=1.2)
    assert found.evidence.endswith("may be repeating each other's work, or waiting for memory.")
    assert found.advice.startswith("Count how often these lines run.")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mov %eax,-0x8(%rdx,%rcx,4)", (1000 + 4 * 7 - 8, 4, True)),
        ("vmulps (%rdx,%rcx,1),%zmm6,%zmm1", (1007, 64, False)),
        ("movb $0x1,(%rdx)", (1000, 1, True)),
        ("cmpq $0x0,0x10(%rdx)", (1016, 8, False)),
        ("addsd 0x2e10(%rip),%xmm0        # 4040 <total>", (0x4040, 8, False)),
        ("lea 0x4(%rdx),%rax", None),
        ("mov %fs:0x28,%rax", None),
    ],
)
def test_an_instructions_address_follows_from_the_registers(text, expected):
    registers = [{"rdx": 1000, "rcx": 7}.get(name, 0) for name in REGISTERS]
    access = access_of(Instruction(0, "", *text.split(" ", 1)))
    assert (access and (access.address(registers), access.width, access.writes)) == expected


@given(st.lists(st.lists(st.integers(-1, 6), min_size=6, max_size=6)), st.binary(max_size=9))
def test_nothing_that_a_program_writes_breaks_the_reader(heads, tail):
    notes = np.zeros(len(heads), NOTE)
    for number, name in enumerate(NOTE.names[:6]):
        notes[name] = [each[number] for each in heads]
    recordings = read_recordings(
        {"samples.0": notes.tobytes() + tail, "samples.1x": tail, "samples.007": b""}
    )
    assert len(recordings) <= len(heads) / 2


@pytest.mark.slow
@pytest.mark.acceptance_for("integrate", "down", "convolution")
@pytest.mark.parametrize(
    "name",
    [
        "matmul-scalar-dot-product",
        "matmul-down-the-columns",
        "integrate-reduces-as-it-goes",
        "histogram-a-launch-for-each-piece",
        "convolution-copied-row-by-row",
    ],
)
def test_the_cause_comes_first_in_the_record_the_terminal_and_the_page(name):
    slow = SLOW[name]
    files, plan = {slow["file"]: slow["source"].encode()}, patient(slow["assignment"])
    findings = diagnosed(plan, files)
    assert is_named(slow, findings), findings.diagnosis
    record, evidence = score(findings, plan.course), findings.diagnosis[0].evidence
    assert " ".join(evidence.split()[:5]) in feedback_text(record)
    page = student_page(record, files)
    assert evidence in unescape(page)
    assert 'class="heat"' in page
    assert ('class="timeline"' in page) == (not plan.assignment.needs_gpu)


def patient(assignment):
    """So that a busy machine cuts no diagnosis short."""
    course = (plan := brief_plan(assignment)).course
    timing = course.timing.model_copy(update={"min_rounds": 2, "max_rounds": 2})
    diagnosis = course.diagnosis.model_copy(update={"seconds": 60})
    return replace(
        plan, course=course.model_copy(update={"timing": timing, "diagnosis": diagnosis})
    )


@pytest.mark.slow
def test_its_failure_leaves_the_marks_and_faults_nobody(monkeypatch):
    monkeypatch.setattr(measured, "Profiler", lambda *_, **__: 1 / 0)
    plan = patient("sort")
    findings = diagnosed(plan, plan.assignment.reference("native"))
    assert (len(findings.benchmarks), findings.fault, findings.diagnosis) == (1, None, [])
    assert findings.profiles[0].summary == "Its speed was not looked into. ZeroDivisionError arose."


@pytest.mark.slow
def test_a_program_near_the_limit_is_told_so_and_gets_no_advice():
    plan = patient("reduction")
    findings = diagnosed(plan, plan.assignment.reference("native"))
    assert findings.diagnosis == []
    assert findings.profiles[0].summary.endswith("so it is near the limit.")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("example", "expected"), [("log-steps", ["log_step_scan"]), ("reduce-then-scan", [])]
)
def test_a_scan_in_log_steps_is_caught_by_its_work(example, expected):
    record = graded(
        "prefix-sum", EXAMPLES / "prefix-sum" / example, ["even-split", "flat-algorithm"]
    )
    assert list(reasons(record).values()) == expected
