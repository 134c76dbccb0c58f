"""The rules of a paired measurement, with stand-ins whose times are known."""

from itertools import cycle
from types import SimpleNamespace

import numpy as np
import pytest
from conftest import plan_for

from grader.judging.calibration import thresholds
from grader.judging.timing import Contestant, Race
from grader.model.interval import median_interval
from grader.model.results import Failure
from grader.model.scoring.curve import doubt, share_earned
from grader.platforms.audits import audit_repeats
from grader.platforms.clocks import lasting
from grader.platforms.program import Timed
from grader.util.errors import MachineError

TIMING = plan_for("prefix-sum").course.timing
SIX_ROUNDS = TIMING.model_copy(update={"min_rounds": 6})
WRONG = Failure(reason="wrong_answer", message="wrong")


def nothing(*_):
    return None


def race_of(theirs, ours, turns=None, parts=None):
    def contestant(name, answers):
        answers = cycle(answers if isinstance(answers, list) else [answers])

        def time(_, trial):
            (turns if turns is not None else []).append((name, trial.seed))
            return next(answers)

        program = SimpleNamespace(time=time, prepare=nothing, settle=nothing, audit=nothing)
        return Contestant(program, SimpleNamespace(cores=2))

    rivals = contestant("theirs", theirs), contestant("ours", ours)
    return Race(*rivals, size=8, parts=parts or {"scan": None}, seed=1)


@pytest.mark.parametrize("rounds", [6, 9, 25])
def test_the_interval_holds_the_true_median_95_times_in_100(rounds):
    samples = np.random.default_rng(0).lognormal(size=(2000, rounds))
    intervals = [median_interval(sample.tolist()) for sample in samples]
    assert 0.94 < np.mean([each.low <= 1 <= each.high for each in intervals]) < 0.99


def test_rounds_alternate_on_fresh_shared_inputs():
    turns = []
    race = race_of(Timed(3), Timed(2), turns)
    assert race.run(SIX_ROUNDS, lambda _: 0) is None
    (result,) = race.results()
    assert (result.ratio, result.cores, len(result.rounds), race.audit()) == (1.5, 2, 6, None)
    assert [name for name, _ in turns[:4]] == ["ours", "theirs", "theirs", "ours"]
    seeds = [seed for _, seed in turns]
    assert seeds[::2] == seeds[1::2]
    assert len(set(seeds)) == 6


@pytest.mark.parametrize(
    ("ratios", "rounds"),
    [
        ([1, 2], 3),  # far within full marks
        ([40, 50], 3),  # far beyond any
        ([2.4, 2.5], 6),  # full marks, but too near the threshold for three rounds to show it
        ([8, 8.1], 6),  # on the slope, and soon known
        ([6, 9], 20),
    ],
)
def test_rounds_go_on_only_while_the_mark_is_in_doubt(ratios, rounds):
    race, settings = race_of([*map(Timed, ratios)], Timed(1)), plan_for("prefix-sum").settings
    race.run(TIMING.model_copy(update={"max_rounds": 20}), lambda each: doubt(each, settings))
    assert len(race.trials) == rounds


def after_another(theirs, ours, earlier_ours=(1, 1, 1), results=None):
    """Race a second hand-in. Return its rounds, and how often the reference ran beside it."""
    turns, settings = [], plan_for("prefix-sum").settings
    first = race_of(Timed(1), [Timed(each, results=results) for each in earlier_ours])
    second = race_of([*map(Timed, theirs)], Timed(ours, results=results), turns)
    second.remembered = first.remembered
    for race in (first, second):
        race.run(TIMING.model_copy(update={"max_rounds": 6}), lambda each: doubt(each, settings))
    (result,) = second.results()
    return [each.reference for each in result.rounds], [name for name, _ in turns].count("ours")


@pytest.mark.parametrize("theirs", [1, 50])
def test_a_clear_mark_borrows_the_references_later_rounds(theirs):
    assert after_another([theirs], 1.1) == ([1.1, 1, 1], 1)


@pytest.mark.parametrize("ours", [0.8, 1.2])
def test_nothing_is_borrowed_once_the_machine_has_drifted(ours):
    assert after_another([1], ours) == ([ours] * 3, 3)


@pytest.mark.parametrize("theirs", [[8], [1, 8], [1, 1, 8]])
def test_a_mark_in_doubt_rests_on_no_borrowed_round(theirs):
    assert after_another(theirs, 1.1) == ([1.1] * 6, 6)


def test_a_slow_run_of_the_reference_is_not_lent_to_a_slow_hand_in():
    assert after_another([8], 1, earlier_ours=(1, 9, 9)) == ([1] * 6, 6)


def test_a_reference_whose_results_are_compared_always_runs():
    assert after_another([1], 1.1, results=[np.zeros(1)]) == ([1.1] * 3, 3)


def test_a_suspicion_gets_six_rounds_however_clear_the_mark():
    race = race_of([Timed(1, suspicion="odd")] * 2 + [Timed(1)] * 4, Timed(1))
    race.run(TIMING, lambda _: 0)
    assert (len(race.trials), race.audit()) == (6, None)


def test_two_benchmarks_score_different_parts_of_the_same_runs():
    parts = {"overall": None, "computation": "computation"}
    race = race_of(Timed(4, {"computation": 3}), Timed(2, {"computation": 0.5}), parts=parts)
    race.run(SIX_ROUNDS, lambda _: 0)
    assert [each.ratio for each in race.results()] == [2, 6]


def test_a_timed_run_forfeits_only_if_it_times_out_twice():
    late = Failure(reason="timeout", message="late")
    race = race_of([late, *[Timed(3)] * 9], Timed(2))
    assert race.run(SIX_ROUNDS, lambda _: 0) is None
    assert (race.results()[0].ratio, len(race.trials)) == (1.5, 6)
    assert race_of([late, late, Timed(3)], Timed(2)).run(SIX_ROUNDS, lambda _: 0) == late
    assert race_of([WRONG, *[Timed(3)] * 9], Timed(2)).run(SIX_ROUNDS, lambda _: 0) == WRONG


def test_a_round_with_a_pause_in_it_is_measured_again():
    race = race_of(Timed(3), Timed(2))

    def time(*_):
        if race.ledger.paused_seconds:
            return Timed(3)
        race.ledger.paused_seconds = 30
        return Timed(33)

    race.submission.program.time = time
    assert race.run(SIX_ROUNDS, lambda _: 0) is None
    assert race.theirs == [Timed(3)] * 6


def test_a_failing_reference_is_the_graders_fault():
    assert race_of(WRONG, Timed(1)).run(SIX_ROUNDS, lambda _: 0) == WRONG
    with pytest.raises(MachineError, match="reference failed"):
        race_of(Timed(1), WRONG).run(SIX_ROUNDS, lambda _: 0)


@pytest.mark.parametrize(
    ("theirs", "flagged"),
    [
        ([Timed(1, suspicion="odd"), Timed(1)], False),
        ([Timed(1, suspicion="odd")], True),
        ([Timed(1, unseen=0.004)], False),
        ([Timed(1, unseen=0.02)], True),
    ],
)
def test_a_flag_takes_most_of_the_rounds(theirs, flagged):
    race = race_of(theirs, Timed(1, unseen=0.003))
    race.run(SIX_ROUNDS, lambda _: 0)
    assert getattr(race.audit(), "flagged", False) == flagged


@pytest.mark.parametrize(
    ("values", "verdict"),
    [
        ([1, 1], None),
        ([3, 3, 1, 3, 3, 3, 1], None),
        ([1, 3, 4, 3, 4, 3, 4], 3),
        ([3, WRONG], WRONG),
    ],
)
def test_an_effect_must_outlast_noise(values, verdict):
    assert lasting(values.__getitem__, 2) == verdict


def paused_sieve(seed, caches):
    """It sieves 10^8 numbers in 0.1 s, on a host that adds up to 0.1 s to every call."""
    pauses, known = np.random.default_rng(seed), 10**8

    def seconds_for(n):
        nonlocal known
        sieved, known = max(0, n - known) if caches else n, max(known, n)
        return sieved / 10**9 + pauses.uniform(0.001, 0.1)

    return seconds_for


@pytest.mark.parametrize("caches", [False, True])
def test_pauses_neither_hide_a_cache_nor_feign_one(caches):
    flags = [audit_repeats(paused_sieve(seed, caches), 10**8, 11 * 10**7) for seed in range(100)]
    assert {flag is not None for flag in flags} == {caches}


@pytest.mark.parametrize("seconds", [[None], [1.0, None]])
def test_a_call_that_fails_past_the_timed_n_is_not_flagged(seconds):
    answers = cycle(seconds)
    assert audit_repeats(lambda _: next(answers), 10**8, 11 * 10**7) is None


@pytest.mark.parametrize(("textbook", "baseline"), [(0.8, 90), (2, 85), (6, 131), (1.8, 5.4)])
def test_proposed_thresholds_give_the_textbook_all_and_the_baseline_little(textbook, baseline):
    found = thresholds(textbook, baseline)
    assert share_earned(1.15 * max(1, textbook), found) == 1
    assert share_earned(baseline, found) <= 0.25
    assert found.parts_them


def test_thresholds_stay_apart_when_the_baseline_is_as_fast_as_the_textbook():
    assert thresholds(1.0, 1.05) == (1.2, 3.6, False)


def test_the_interval_takes_any_number_of_rounds():
    assert median_interval(range(1, 2002)) == (1001, 957, 1045)
