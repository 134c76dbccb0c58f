"""The inputs of each check. Ordinary ones have at least 32 values from 0 to 99,999."""

from typing import Self

from hypothesis import strategies as st
from pydantic import model_validator

from grader.api import Check, arrays

HANDOUT_SIZES = (480, 4095, 118_755)
HIGHEST = 99_999
INT_MIN, INT_MAX = -(2**31), 2**31 - 1
WARP, BLOCK = 32, 1024
SIZE_LIMITS = range(4 * BLOCK, arrays.MAX_SIZE + 1)


class ReductionCase(arrays.ArrayCase):
    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.size:
            raise ValueError("there must be at least one value")
        return self


Cases = st.SearchStrategy[ReductionCase]
Sizes = st.SearchStrategy[int]


def _cases(sizes: Sizes, *patterns: arrays.Pattern, low: int = 0, high: int = HIGHEST) -> Cases:
    return st.builds(ReductionCase, values=arrays.recipes(sizes, low, high, *patterns))


def _counts(parity: int, most: int) -> Sizes:
    return st.integers(WARP // 2, most // 2 - 1).map(lambda half: 2 * half + parity)


def _parity(parity: int, most: int) -> list[Cases]:
    return [_cases(_counts(parity, limit), "spread") for limit in (BLOCK, most)]


def _boundaries(most: int) -> list[Cases]:
    """An extreme in the last place shows a last element, warp or block that is left out."""
    small = st.sampled_from(arrays.powers_of_two(2 * WARP, BLOCK))
    large = st.sampled_from(arrays.powers_of_two(2 * BLOCK, most - 1))
    whole_blocks = st.integers(2, (most - 1) // BLOCK).map(lambda blocks: blocks * BLOCK)
    return [
        _cases(small.map(lambda size: size + 1), "highest-last"),
        _cases(large.map(lambda size: size + 1), "lowest-last"),
        _cases(large, "highest-last"),
        _cases(small.map(lambda size: size - 1), "lowest-last"),
        _cases(small, "spread"),
        _cases(whole_blocks.map(lambda size: size + 1), "highest-last"),
    ]


def _patterns(most: int) -> list[Cases]:
    even, odd = _counts(0, most), _counts(1, most)
    return [
        _cases(odd, "sorted"),
        _cases(even, "reversed"),
        _cases(odd, "constant"),
        _cases(even, "two-valued"),
        _cases(odd, "random", low=1, high=10),
    ]


CHECKS = (
    Check(
        "handout-sizes",
        "the handout's three sizes",
        "None of 480, 4095 and 118755 is a power of two, so the last block is only partly filled.",
        lambda _: [_cases(st.just(size), "spread") for size in HANDOUT_SIZES],
    ),
    Check(
        "even-count",
        "an even count",
        "The median is the mean of the middle pair, which may end in .5.",
        lambda most: _parity(0, most),
        SIZE_LIMITS,
    ),
    Check(
        "odd-count",
        "an odd count",
        "The median is the element at index count / 2 in sorted order.",
        lambda most: _parity(1, most),
        SIZE_LIMITS,
    ),
    Check(
        "boundary-sizes",
        "sizes around warps, blocks and powers of two",
        "Round the number of blocks up, and give threads past the end a value that cannot win.",
        _boundaries,
        SIZE_LIMITS,
    ),
    Check(
        "patterns",
        "sorted, constant and repeated values",
        "Equal values share a rank, so a selection or a sort must cope with ties.",
        _patterns,
        SIZE_LIMITS,
    ),
    Check(
        "tiny-arrays",
        "fewer numbers than a warp",
        "Most threads of the only block have no element, and must not add a value of their own.",
        lambda _: [
            _cases(st.just(1), "constant"),
            _cases(st.just(2), "spread"),
            _cases(st.integers(3, arrays.TINY), "highest-last"),
            _cases(st.integers(arrays.TINY + 1, WARP - 1), "spread"),
        ],
    ),
    Check(
        "negative-values",
        "negative values",
        "Start a maximum from INT_MIN or from the first element, not from 0.",
        lambda _: [
            _cases(_counts(1, 5000), "spread", low=-HIGHEST, high=high) for high in (-1, HIGHEST)
        ],
    ),
    Check(
        "extreme-values",
        "values at the limits of int",
        "The sum of the middle pair overflows an int, and a float cannot hold every int.",
        lambda _: [
            _cases(_counts(0, BLOCK), "highest-last", low=INT_MAX - 1000, high=INT_MAX),
            _cases(_counts(0, BLOCK), "lowest-last", low=INT_MIN, high=INT_MIN + 1000),
            _cases(_counts(1, 5000), "highest-last", low=INT_MIN, high=INT_MAX),
        ],
    ),
)


def smaller(case: ReductionCase) -> list[Cases]:
    """Draw smaller cases. They add no new kind of value, since that may show another bug."""
    low, high = case.bounds
    values = st.integers(-9 * (low < 0), 9 * (high > 0))
    if max(-low, high) > HIGHEST:
        values |= st.sampled_from([high, low, high - 1, low + 1])
    tiny = st.lists(values, min_size=1, max_size=min(arrays.TINY, case.size)).map(tuple)
    rungs = (tiny, arrays.shorter_recipes(case, arrays.TINY + 1))
    return [st.builds(ReductionCase, values=rung) for rung in rungs]
