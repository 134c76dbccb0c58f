"""The timing pass on its own, as a large batch runs it: without the builds of the checking pass."""

import pytest
from conftest import brief_course, write_files

from grader.intake import HandIn
from grader.judging import Checked, Timer, check_hand_in, make_plan
from grader.model.course import load_course
from grader.util.errors import MachineError

COURSE = """
timing.min_rounds = 6
timing.max_rounds = 6
assignments.prefix-sum.benchmarks.scan = { size = 2097152, cores = 1 }
assignments.prefix-sum.scaling.size = 131072
"""
# Right on every check, whose arrays are smaller. When timed, right only if CONDITION holds.
SOURCE = """
#include <omp.h>
#include <vector>
void prefix_sum(std::vector<int>& v) {
    if (v.size() > 2000000 && !(CONDITION)) return;
    for (unsigned long i = 1; i < v.size(); i++) v[i] += v[i - 1];
}
"""

pytestmark = pytest.mark.slow


def checked(tmp_path, condition):
    write_files(tmp_path, {"s01.cpp": SOURCE.replace("CONDITION", condition)})
    course = load_course(brief_course(tmp_path, "prefix-sum", ["even-split"], COURSE))
    plan = make_plan(course, "prefix-sum", seed=1)
    hand_in = HandIn("s01", tmp_path / "s01.cpp")
    return Timer(plan), hand_in, Checked(check_hand_in(plan, hand_in).findings)


def test_a_timed_run_gets_only_the_benchmarks_cores(tmp_path):
    timer, hand_in, passed = checked(tmp_path, "omp_get_num_procs() == 1")
    (result,) = timer.time(hand_in, passed).benchmarks
    assert (result.cores, len(result.rounds)) == (1, 6)


def test_a_wrong_timed_answer_forfeits_the_benchmark(tmp_path):
    timer, hand_in, passed = checked(tmp_path, "false")
    findings = timer.time(hand_in, passed)
    assert (findings.checks[-1].id, findings.checks[-1].reason) == ("timed-scan", "wrong_answer")
    assert (findings.benchmarks, findings.untimed[0].forfeited) == ([], True)


def test_a_hand_in_that_changed_since_its_checks_is_not_timed(tmp_path):
    timer, hand_in, passed = checked(tmp_path, "true")
    hand_in.path.write_text("// replaced")
    with pytest.raises(MachineError, match="changed while"):
        timer.time(hand_in, passed)
