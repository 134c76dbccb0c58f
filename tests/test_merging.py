"""Which results stay when a run moves to another machine, and a class on mixed hardware."""

import pytest
from classroom import GOOD, Class
from conftest import plan_for
from test_resuming import SMALL_TIMING
from test_scoring import PLAN, SIZE, scored

from grader.batch.venue import Venue
from grader.judging.probing import machine_of
from grader.model.results import BenchmarkResult, CheckResult, Machine, Round
from grader.sandbox.gpu import NoGpu

LAPTOP = Machine(sandbox="bwrap", processor="small", cores=4, gpu=None)
SERVER = Machine(sandbox="bwrap", processor="large", cores=16, gpu=None)
NODE = SERVER.model_copy(update={"allocation": "cpus-per-task=16 exclusive"})
CLUSTER = Venue(16, allocation=NODE.allocation)


def at(machine):
    return Venue(machine.cores, machine=machine)


def timed_on(machine, neighbours=0):
    rounds = [Round(submission=2, reference=1)] * 6
    figures = {"ratio": 2, "low": 2, "high": 2, "rounds": rounds, "neighbours": neighbours}
    result = BenchmarkResult(id="scan", size=SIZE, cores=machine.cores, machine=machine, **figures)
    return scored(benchmarks=[result])


@pytest.mark.parametrize(
    ("earlier", "site", "again"),
    [
        (timed_on(LAPTOP), CLUSTER, True),
        (timed_on(LAPTOP), at(SERVER), True),
        (timed_on(LAPTOP), at(LAPTOP), False),
        (timed_on(SERVER), CLUSTER, False),
        (timed_on(SERVER, neighbours=2), CLUSTER, True),
        (timed_on(NODE), at(LAPTOP), False),
        (timed_on(NODE, neighbours=2), at(LAPTOP), False),
        (timed_on(NODE, neighbours=2), CLUSTER, False),
    ],
)
def test_timing_is_repeated_only_where_it_can_get_better(earlier, site, again):
    assert site.should_time_again(PLAN, earlier) == again


def test_a_timed_run_that_failed_on_a_small_machine_gets_another_chance():
    step = CheckResult(id="timed-scan", title="timing", status="failed", machine=LAPTOP)
    earlier = scored().model_copy(update={"checks": [step]})
    assert CLUSTER.should_time_again(PLAN, earlier)
    assert not at(LAPTOP).should_time_again(PLAN, earlier)


@pytest.mark.parametrize(
    ("check", "status", "again"),
    [
        ("odd-count", "passed", False),
        ("tiny-arrays", "failed", False),
        ("odd-count", "failed", True),
        ("odd-count", "skipped", True),
    ],
)
def test_a_gpu_repeats_what_the_emulator_skipped_or_would_have_cost_the_timing(
    check, status, again
):
    checks = [CheckResult(id=check, title=check, status=status)]
    emulated = scored().model_copy(update={"checks": checks, "machine": LAPTOP})
    plan = plan_for("reduction")
    assert CLUSTER.should_check_again(plan.with_host(gpu=None), emulated) == again
    assert not CLUSTER.should_check_again(plan.with_host(gpu=NoGpu("none")), emulated)


@pytest.mark.acceptance
@pytest.mark.slow
def test_whoever_was_timed_on_other_hardware_holds_up_the_export(tmp_path):
    course = Class(tmp_path)
    any_noise = "timing = { noisy = 100, neighbours = 100,"
    small = (SMALL_TIMING % 2**20).replace("timing = {", any_noise)
    course.configure(small + "assignments.prefix-sum.benchmarks.scan.cores = 1", base="")
    course.grade({f"s0{n}.cpp": GOOD for n in (1, 2, 3)})
    course.mark_everyone()
    export = ["--format", "csv", "--out", tmp_path / "out.csv"]
    course.do("export", *export)

    path, processor = course.run / "results/s02.json", machine_of(PLAN).processor
    path.write_text(path.read_text().replace(processor, "Another"))
    need = f"timed on Another (the class was timed on {processor}): s02"
    assert need in course.refuses("export", *export)
    course.do("rescore")
    assert "Mixed hardware" in (course.run / "report/index.html").read_text()

    course.do("regrade", "--check", "performance", "--only", "s02")
    course.do("export", *export)
    assert course.record("s02")["machine"]["processor"] == "Another"
    assert course.record("s02")["benchmarks"][0]["machine"]["processor"] == processor
