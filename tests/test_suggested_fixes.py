"""The search for the smallest fix, and what a TA can do with it."""

import pytest
from classroom import Class
from conftest import ROOT, plan_for
from scans import RIGHT

from benchmarks.planted import is_named, planted, read_set
from grader.judging import check_hand_in
from grader.judging.benches import open_bench
from grader.judging.fixing import search, with_suggested_fix
from grader.judging.fixing.flaw import Flaw
from grader.judging.fixing.slips import slips
from grader.judging.fixing.source import Source
from grader.judging.fixing.switching import Switched
from grader.model.results import CheckResult, Counterexample, Failure
from grader.model.scoring import score

pytestmark = pytest.mark.slow

FIXING = "fixing = { seconds = 300, deduct = 4 }\n"
NO_BARRIER = RIGHT.replace("#pragma omp barrier\n", "")
BUGS = {bug["name"]: bug for bug in read_set(ROOT / "benchmarks/bugs/tuning.toml")}


def changed_lines(diff):
    lines = [line for line in diff.splitlines() if not line.startswith(("---", "+++"))]
    return [line[0] + line[1:].strip() for line in lines if line.startswith(("-", "+"))]


def test_a_fix_changes_no_mark_until_it_is_accepted(tmp_path):
    course = Class(tmp_path, FIXING, ("even-split", "uneven-split", "data-races"))
    course.grade({"s01.cpp": NO_BARRIER, "s02.cpp": RIGHT})
    fix = course.record("s01")["suggested_fix"]
    assert changed_lines(fix["diff"]) == ["+#pragma omp barrier"]
    assert fix["correctness"] == 90
    assert course.column("correctness") == {"s01": "0", "s02": "90"}
    assert "a fix was found (s01.cpp:16, correctness 90 before any deduction): s01" in course.do(
        "resolve"
    )
    assert "No fix was found for s02" in course.refuses("resolve", "s02", "--accept-fix")

    course.do("resolve", "s01", "--accept-fix")
    assert course.column("correctness")["s01"] == "86"
    assert course.record("s01")["suggested_fix"] is None


@pytest.mark.acceptance
def test_accepting_a_fix_never_costs_more_than_it_gains(tmp_path):
    course = Class(tmp_path, "fixing = { seconds = 300, deduct = 120 }\n")
    course.grade({"s01.cpp": RIGHT.replace("t < id", "t <= id")})
    course.do("resolve", "s01", "--accept-fix")
    assert course.record("s01")["deductions"] == {"patch-1": 90}


def test_an_edit_that_only_hides_the_failure_is_no_fix(tmp_path):
    """Without its last loop, it is right on one thread alone, and no small edit mends that."""
    source = RIGHT.replace("for (long i = begin; i < end; i++) v[i] += left;", "")
    course = Class(tmp_path, "fixing.seconds = 8\n")
    course.grade({"s01.cpp": source})
    assert course.record("s01")["suggested_fix"] is None
    assert course.record("s01")["notes"] == []


@pytest.mark.parametrize(
    ("described", "expected", "got", "widens"),
    [
        ("n = 2 on 2 ranks", "1", "0", False),
        ("n = 2 on 2 ranks", None, None, False),
        ("values 0, 1", "0.5", "1", False),
        ("n = 46349 on 2 ranks", None, None, True),
        ("1,000 values", "7", "8", True),
        ("values 100, 28", "128", "-128", True),
        ("values 1, 2", "1.5", "1.4999", True),
        ("values 1, 2", "3", "1e+20", True),
    ],
)
def test_wider_types_are_tried_only_for_large_numbers(described, expected, got, widens):
    failure = Failure(reason="wrong_answer", message="", expected=expected, got=got)
    shown = Counterexample(case={"n": 2, "ranks": 2}, size=2, input=described, failure=failure)
    check = CheckResult(id="sieve1-ordinary", title="", status="failed", smallest=shown)
    assert Flaw(plan_for("sieve"), "sieve1", [check]).has_large_numbers == widens


@pytest.mark.acceptance
def test_a_narrow_bit_mask_is_widened_though_it_fails_on_small_numbers(tmp_path):
    plan, hand_in = planted(BUGS["sieve-mask-shifted-as-int"], tmp_path)
    findings = with_suggested_fix(plan, hand_in, check_hand_in(plan, hand_in).findings)
    assert "(long)1 <<" in findings.suggested_fix.diff


LAUNCHING = b"""#include <chrono>
using Clock = std::chrono::steady_clock;
__global__ void blockMin(int* values, int n) { values[0] = n; }
__global__ void blockMax(int* values, int n) { values[1] = n; }
__global__ void bothMinMax(int* values, int n) { values[2] = n; }
double since(Clock::time_point start) {
    return std::chrono::duration<double>(Clock::now() - start).count();
}
int main(int count, char**) {
    int* values;
    cudaMalloc(&values, 12);
    blockMin<<<1, 1>>>(values, count);
    bothMinMax<<<1, 1>>>(values, count - 1);
}
"""


def test_neither_a_kernels_name_nor_a_clock_keeps_a_slip_from_being_tried():
    plan, files, builds = plan_for("reduction"), {"main.cu": LAUNCHING}, []

    def build(switched):
        builds.append(plan.assignment.build(bench, switched, *plan.assignment.programs).made)
        return builds[-1]

    with open_bench(plan) as bench:
        switched = Switched.built(files, slips(Source("main.cu", LAUNCHING, False)), build)
    tried = b"".join(edit.applied(files)["main.cu"] for edit in switched.numbers)
    assert b"blockMax<<<1, 1>>>(values, count);" in tried
    assert b"bothMinMax<<<1, 1>>>(values, count);" in tried
    assert len(builds) == 1


def test_a_search_that_breaks_off_costs_no_marks(tmp_path, monkeypatch):
    plan, hand_in = planted(BUGS["spmv-row-end-inclusive"], tmp_path)
    findings = check_hand_in(plan, hand_in).findings
    monkeypatch.setattr(search, "smallest_fix", lambda *_: 1 / 0)
    after = with_suggested_fix(plan, hand_in, findings)
    assert (after.checks, after.fault) == (findings.checks, None)
    assert "ZeroDivisionError" in after.notes[-1]


@pytest.mark.acceptance_for("heat", "convolution")
@pytest.mark.parametrize(
    "name", ["spmv-shared-sum", "heat-gathers-from-ghost", "convolution-no-barrier"]
)
def test_it_works_on_a_courses_own_assignments(tmp_path, name):
    plan, hand_in = planted(BUGS[name], tmp_path)
    findings = with_suggested_fix(plan, hand_in, check_hand_in(plan, hand_in).findings)
    record = score(findings, plan.course)
    assert is_named(BUGS[name], record)
    assert record.suggested_fix.correctness == 40
    assert len(changed_lines(record.suggested_fix.diff)) <= 4
