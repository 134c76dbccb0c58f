"""What is built or loaded only once, and what must never be shared for that."""

import pytest
from conftest import example_files, plan_for

from grader.batch import shelf
from grader.judging.benches import open_bench
from reference.sieve.cases import SieveCase

pytestmark = pytest.mark.slow

# Each rank counts 1 if it compiled `share` itself, and 1,000 times what that returns.
SOURCE = """
import helper
from numba import njit

@njit
def inner():
    return helper.VALUE

@njit
def share():
    return inner()

def count_primes(n, comm):
    helper.VALUE = %s
    return comm.allreduce(1000 * share() + len(share.stats.cache_misses))
"""


@pytest.mark.parametrize(("value", "total"), [("2", 6001), ("comm.rank", 3003)])
def test_only_equal_functions_are_shared(build, value, total):
    program, bench = build("sieve", {"sieve1.py": SOURCE % value, "helper.py": ""}, "sieve1")
    assert program.judge(bench, SieveCase(n=100, ranks=3)).got == str(total)


# The answer tells the process, and how many of the programs have touched `helper`.
TELLING = """
import os
import helper

helper.users.append(__name__)

def count_primes(n, comm):
    return 1000 * os.getpid() + 10 * len(helper.users) + int(__name__[-1])
"""


@pytest.fixture
def versions():
    plan = plan_for("sieve")
    with open_bench(plan) as bench:

        def answers(*sources):
            files = {f"sieve{at}.py": each.encode() for at, each in enumerate(sources, 1)}
            files["helper.py"] = b"users = []"
            for at in range(1, 1 + len(sources)):
                made = plan.assignment.build(bench, files, f"sieve{at}").made
                case = SieveCase(n=100, ranks=3)
                yield getattr(made, "reason", None) or divmod(
                    int(made.judge(bench, case).got), 1000
                )

        yield answers


def test_a_hand_ins_programs_share_their_interpreters_but_not_their_modules(versions):
    processes, answers = zip(*versions(TELLING, TELLING, TELLING), strict=True)
    assert (len(set(processes)), answers) == (1, (11, 12, 13))


@pytest.mark.parametrize(
    ("second", "reason"), [("1 / 0", "build_failed"), ("def count_primes(): 0", "wrong_signature")]
)
def test_a_program_that_cannot_be_loaded_fails_alone(versions, second, reason):
    _, failed, third = versions(TELLING, second, TELLING)
    assert (failed, third[1]) == (reason, 13)


def test_a_program_is_not_failed_for_what_the_last_one_did_to_a_library(versions):
    _, second = versions(f"{TELLING}import math; del math.pi", f"{TELLING}from math import pi")
    assert second[1] == 12


def test_a_shelved_program_is_timed_without_another_build(build, monkeypatch):
    program, bench = build("sieve", example_files("sieve", "textbook"), "sieve3")
    perf = program.for_timing(bench).perf
    kept = shelf.Shelf()
    kept.put("unpicklable", {"sieve3": lambda: 0})
    kept.put("first", {"sieve3": program})
    monkeypatch.setattr(shelf, "MOST_BYTES", len(perf))
    kept.put("too much", {"sieve3": program})
    monkeypatch.setattr(bench.sandbox, "run", None)
    assert kept.take("first")["sieve3"].for_timing(bench).perf == perf
    assert kept.take("unpicklable") == kept.take("too much") == {}
    kept.close()
