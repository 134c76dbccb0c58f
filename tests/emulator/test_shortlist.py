"""The part of the reduction's reference that only a huge array reaches, on small ones."""

from dataclasses import replace

import pytest
from conftest import plan_for
from harness import SOURCES, Program

from grader.judging.benches import open_bench


@pytest.mark.slow
def test_a_shortlist_is_right_and_free_of_races_whether_or_not_it_overflows():
    plan = plan_for("reduction")
    with open_bench(plan) as bench:
        sources = {**plan.assignment.reference(), **SOURCES}
        program = Program(replace(bench, gpu=None), "shortlist", sources=sources)
        outcome, report = program.emulate("2000", "10", analysis="races")
    assert (report.stop, report.has_race) == (None, False)
    # Values that equal a bound take no room, so with few different ones even 10 places do.
    assert outcome.stdout.split() == ["right-short", "right-whole", *["right-short"] * 4]
