import pytest
from conftest import ROOT, plan_for

from grader.intake import HandIn
from grader.judging.check_pass import blank_findings
from grader.model.results import BenchmarkResult, CheckResult, Record, Round, Untimed
from grader.model.scoring import score
from grader.reports.terminal import feedback_text

PLAN = plan_for("prefix-sum")
SCAN = PLAN.settings.benchmarks["scan"]
SIZE = PLAN.settings.benchmarks["scan"].size


def scored(changes=None, student="s01", **fields):
    checks = [
        CheckResult(id=name, title=name, **{"status": "passed"} | (changes or {}).get(name, {}))
        for name in [*PLAN.settings.checks, *PLAN.settings.rules]
    ]
    findings = blank_findings(PLAN, HandIn(student, ROOT))
    return score(findings.model_copy(update={"checks": checks, **fields}), PLAN.course)


def performance(ratio, width=1.0, cores=16, count=6, **load):
    rounds = [Round(submission=ratio, reference=1)] * count
    interval = {"ratio": ratio, "low": ratio / width, "high": ratio * width}
    timed = BenchmarkResult(id="scan", size=SIZE, cores=cores, rounds=rounds, **interval, **load)
    section = scored(benchmarks=[timed]).sections["performance"]
    return section.score, section.state


@pytest.mark.parametrize(
    ("change", "points", "state"),
    [
        ({"status": "passed"}, 40, "final"),
        ({"status": "flagged"}, 40, "final"),
        ({"status": "failed"}, 38, "final"),
        ({"status": "skipped", "blocked_by": "build"}, 38, "final"),
        ({"status": "skipped"}, None, "pending"),
    ],
)
def test_an_edge_check_costs_its_own_share(change, points, state):
    section = scored({"empty-array": change}).sections["correctness"]
    assert (section.score, section.max, section.state) == (points, 40, state)


def test_the_curve_is_logarithmic_between_its_thresholds():
    full, none = SCAN.full_marks, SCAN.no_marks
    ratios = [0.5, full, (full * none) ** 0.5, none, 10 * none]
    assert [performance(ratio)[0] for ratio in ratios] == [50, 50, 25, 0, 0]


def test_a_faster_reference_costs_no_mark():
    for ratio in (SCAN.full_marks, 8, SCAN.no_marks):
        assert performance(1.5 * ratio, reference_gain=1.5) == performance(ratio)


def test_three_rounds_are_final_only_far_from_the_slope():
    assert performance(SCAN.full_marks / 1.3, count=3) == (50, "final")
    assert performance(8, count=3)[1] == "provisional"


def test_a_small_machine_or_noise_that_matters_is_provisional():
    sloped = (SCAN.full_marks * SCAN.no_marks) ** 0.5
    assert performance(sloped, 1.02)[1] == "final"
    assert performance(sloped, cores=2)[1] == "provisional"
    assert performance(sloped, 1.5)[1] == "provisional"
    assert performance(1, 1.5) == (50, "final")


def test_a_neighbour_makes_even_full_marks_provisional():
    """It may have slowed the reference more than the submission."""
    assert performance(1, neighbours=0.1) == (50, "final")
    assert performance(1, neighbours=0.9) == (50, "provisional")
    assert performance(1, gpu_shared=True) == (50, "provisional")


def test_untimed_is_pending_unless_forfeited():
    assert scored().sections["performance"].score is None
    assert scored().sections["documentation"].score is None
    forfeited = scored(untimed=[Untimed(id="scan", forfeited=True, message="")])
    assert forfeited.sections["performance"].score == 0
    assert (forfeited.total.score, forfeited.total.state) == (40, "pending")


def test_a_stored_record_is_rescored_without_running_anything():
    stored = Record.model_validate_json(
        scored({"empty-array": {"status": "failed"}}).model_dump_json()
    )
    sections = PLAN.course.sections.model_copy(update={"correctness": 80})
    assignments = {"prefix-sum": PLAN.settings.model_copy(update={"sections": sections})}
    course = PLAN.course.model_copy(update={"assignments": assignments})
    assert score(stored, course).sections["correctness"].score == 76


def test_students_text_stays_text():
    output = "\x1b]0;title\x07[bold]x[/bold]\r::error::forged"
    failed = {"status": "failed", "reason": "crashed", "output": output}
    record = scored({"empty-array": failed}, student='=SUM(A1),"')
    text = feedback_text(record)
    assert "\x1b" not in text
    assert "[bold]x[/bold]" in text
    assert "| ::error::forged" in text
