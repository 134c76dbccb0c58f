"""Which numbers of cores a sweep takes, with a stand-in that takes no time but says it does."""

from types import SimpleNamespace

from grader.judging.timing import scaling
from grader.model.course import ScalingSettings
from grader.model.results import Failure
from grader.platforms.program import Timed

SETTINGS = ScalingSettings(size=8, cores=list(range(1, 17)), seconds=3.5)


def swept(monkeypatch, first_counts, fails_from=99):
    clock = SimpleNamespace(now=0)
    monkeypatch.setattr(scaling, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def time_checked(_, trial):
        clock.now += 1
        is_right = trial.cores < fails_from
        return Timed(1 / trial.cores) if is_right else Failure(reason="crashed", message="No.")

    programs = {"scan": SimpleNamespace(time_checked=time_checked, bytes_moved=lambda _: None)}
    bench = SimpleNamespace(cores=16)
    found = scaling.sweep(programs, bench, SETTINGS, "thread", None, 0, first_counts)
    return {each.cores: each.speed_up for each in found.points}, found.cut_short


def test_a_student_gets_every_count_however_long_that_takes(monkeypatch):
    assert swept(monkeypatch, None) == ({n: n for n in range(1, 17)}, [])


def test_a_class_gets_the_timed_count_and_then_powers_of_two(monkeypatch):
    assert swept(monkeypatch, {12}) == ({1: 1, 2: 2, 4: 4, 12: 12}, [])


def test_the_least_count_that_fails_ends_the_curve(monkeypatch):
    assert swept(monkeypatch, None, 6) == ({n: n for n in range(1, 6)}, ["scan on 6 threads: No."])
