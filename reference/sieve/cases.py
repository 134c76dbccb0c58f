"""The inputs of each check. Ordinary ones have n from 1000, on 2 to 4 ranks."""

from dataclasses import replace
from math import isqrt
from typing import Annotated

from hypothesis import strategies as st
from pydantic import Field

from grader.api import Case, Check, arrays, text
from reference.sieve.oracle import prime_at_most

VERSIONS = ("sieve1", "sieve2", "sieve3")
INT_LIMIT = 2**31
LEAST_ORDINARY = 1000
MOST_RANKS = 7
# So that n x ranks stays below 2^31.
ORDINARY_LIMITS = range(10 * LEAST_ORDINARY, INT_LIMIT // 4)


class SieveCase(Case):
    n: Annotated[int, Field(ge=2, le=2**40)]
    ranks: Annotated[int, Field(ge=1, le=256)]

    @property
    def complexity(self) -> tuple[int, ...]:
        return self.n, self.ranks

    @property
    def starter_refuses(self) -> bool:
        return 2 + (self.n - 1) // self.ranks < isqrt(self.n)

    def describe(self) -> str:
        return f"n = {self.n} on {text.counted(self.ranks, 'rank')}"


Cases = st.SearchStrategy[SieveCase]
Numbers = st.SearchStrategy[int]

TWO, THREE, FOUR, SOME = st.just(2), st.just(3), st.just(4), st.integers(2, 4)


def _cases(n: Numbers, ranks: Numbers) -> Cases:
    return st.builds(SieveCase, n=n, ranks=ranks)


def _ordinary(most: int) -> list[Cases]:
    return [
        _cases(st.integers(LEAST_ORDINARY, 10 * LEAST_ORDINARY), FOUR),
        _cases(st.integers(most // 4, most // 2).map(lambda half: 2 * half), TWO),
        _cases(st.integers(most // 4, most // 2).map(lambda half: 2 * half - 1), THREE),
    ]


def _prime_n(most: int) -> list[Cases]:
    primes = st.integers(2 * LEAST_ORDINARY, most).map(prime_at_most)
    squares = st.integers(37, isqrt(most)).map(lambda root: prime_at_most(root) ** 2)
    # A prime n that leaves a remainder on the last rank, however the range is counted.
    left_over = primes.filter(lambda prime: prime % 3 == 2)
    return [
        _cases(left_over, THREE),
        _cases(squares, SOME),
        _cases(primes.map(lambda prime: prime - 1), SOME),
        _cases(primes.filter(lambda prime: prime % 4 == 3), FOUR),
        _cases(squares.map(lambda square: square - 1), SOME),
    ]


def _boundaries(most: int) -> list[Cases]:
    powers = arrays.powers_of_two(LEAST_ORDINARY, most - 3)
    tens = [n for n in (10**power for power in range(4, 9)) if n <= most]
    return [
        _cases(st.sampled_from(arrays.around(powers[-3:], 0, most)), TWO),
        _cases(st.sampled_from(powers).map(lambda power: power + 1), FOUR),
        _cases(st.sampled_from(arrays.around(tens, 0, most)), SOME),
    ]


CHECKS_OF_ONE_VERSION = (
    Check(
        "ordinary",
        "ordinary n",
        "Check where each rank's block starts and ends, the first multiple of each prime in a "
        "block or tile, and that 2 is counted once.",
        _ordinary,
        ORDINARY_LIMITS,
    ),
    Check(
        "prime-n",
        "n that is a prime or a prime's square",
        "n itself belongs to the range, and a prime p is still needed when p * p equals n.",
        _prime_n,
        ORDINARY_LIMITS,
    ),
    Check(
        "boundaries",
        "n around powers of two and ten",
        "Look at a last tile that is exactly full, or holds a single number.",
        _boundaries,
        ORDINARY_LIMITS,
    ),
    Check(
        "small-n",
        "n up to 100",
        "A block may hold one number, and below n = 9 there is no odd prime to sieve with.",
        lambda _: [
            _cases(TWO, TWO),
            _cases(st.sampled_from([3, 5, 7]), TWO),
            _cases(st.sampled_from([4, 6, 8]), SOME),
            _cases(st.sampled_from([9, 25, 49]), SOME),
            _cases(st.integers(11, 100).map(prime_at_most), SOME),
        ],
    ),
    Check(
        "one-rank",
        "a single rank",
        "The total must be set on one rank too, where it is tempting to skip the reduction.",
        lambda most: [_cases(st.integers(LEAST_ORDINARY, most), st.just(1))],
        ORDINARY_LIMITS,
    ),
    Check(
        "many-ranks",
        "more ranks than numbers",
        "A rank with an empty block must still take part in every collective call.",
        lambda _: [
            _cases(TWO, st.integers(3, 4)),
            _cases(st.integers(3, 5), st.integers(6, MOST_RANKS)),
        ],
    ),
    Check(
        "near-int-limit",
        "n just below 2^31",
        "rank * n, and an index plus a prime, overflow an int here. Compute them in 64 bits.",
        lambda _: [_cases(st.integers(INT_LIMIT - 1000, INT_LIMIT - 1), TWO)],
    ),
)

CHECKS = tuple(
    replace(check, id=f"{version}-{check.id}", title=f"{version}: {check.title}", program=version)
    for version in VERSIONS
    for check in CHECKS_OF_ONE_VERSION
)


def smaller(case: SieveCase) -> list[Cases]:
    ranks = st.sampled_from(sorted({min(2, case.ranks), case.ranks}))
    powers = arrays.powers_of_two(16, 1 << 22)
    primes = [prime_at_most(power) for power in powers]
    landmarks = {9, 10, 25, 49, 121, *powers, *primes, *(power + 1 for power in powers)}
    rungs = [range(2, arrays.TINY + 1), sorted(landmarks)]
    below = [[n for n in rung if n <= case.n] for rung in rungs]
    return [_cases(st.sampled_from(numbers), ranks) for numbers in below if numbers]
