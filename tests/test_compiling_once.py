"""Ranks share what Numba compiles, but never a function whose globals differ between them."""

import pytest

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
