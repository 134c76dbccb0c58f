"""The inputs of each check. Ordinary ones give every thread at least two elements."""

from collections.abc import Callable
from typing import Annotated

from hypothesis import strategies as st
from pydantic import Field

from grader.api import Check, arrays

MAX_THREADS = 16


class ScanCase(arrays.ArrayCase):
    threads: Annotated[int, Field(ge=1, le=256)]
    magnified: bool = False
    """Multiply the values until their sum nearly fills the element type."""

    @property
    def complexity(self) -> tuple[int, ...]:
        size, *rest = super().complexity
        return size, self.threads, *rest

    def describe(self) -> str:
        scale = ", multiplied to fill the element type," if self.magnified else ""
        return f"{super().describe()}{scale} with OMP_NUM_THREADS={self.threads}"


Cases = st.SearchStrategy[ScanCase]
Sizes = Callable[[int], st.SearchStrategy[int]]

ONE, FEW, MANY, ALL = st.just(1), st.integers(2, 4), st.integers(5, 15), st.just(MAX_THREADS)
TEAMS = (FEW, MANY, ALL)


def _cases(
    teams: st.SearchStrategy[int],
    sizes: Sizes,
    low: int = 0,
    high: int = 9,
    patterns: tuple[arrays.Pattern, ...] = (),
    magnified: bool = False,
) -> Cases:
    return teams.flatmap(
        lambda threads: st.builds(
            ScanCase,
            values=arrays.recipes(sizes(threads), low, high, *patterns),
            threads=st.just(threads),
            magnified=st.just(magnified),
        )
    )


def _strata(sizes: Sizes, *teams: st.SearchStrategy[int]) -> list[Cases]:
    """Draw cases without zeros first, as a zero hides an element that is skipped or doubled."""
    positive = [_cases(team, sizes, low=1, patterns=("random",)) for team in teams]
    return positive + [_cases(team, sizes) for team in teams]


def _split(remainders: Sizes) -> Sizes:
    def sizes(threads: int) -> st.SearchStrategy[int]:
        shares = st.one_of(st.integers(2, 8), st.integers(9, 3000))
        return st.builds(lambda share, left: share * threads + left, shares, remainders(threads))

    return sizes


def _boundaries(most: int) -> list[Cases]:
    def near(powers: list[int], step: int) -> Sizes:
        return lambda _: st.sampled_from(powers).map(lambda power: power + step)

    powers = arrays.powers_of_two(4 * MAX_THREADS, most - 1)
    return [
        _cases(team, near(some, step), low=1)
        for some, team in ((powers, ONE), (powers, FEW), (powers, MANY), (powers[-3:], ALL))
        for step in (1, 0, -1)
    ]


def _large(most: int) -> list[Cases]:
    def uneven(threads: int) -> st.SearchStrategy[int]:
        return st.integers(most // 2, most).filter(lambda size: threads == 1 or size % threads)

    return _strata(uneven, *TEAMS, ONE)


def _whole_shares(threads: int) -> st.SearchStrategy[int]:
    """Draw sizes that divide evenly, so that other checks do not charge for a remainder again."""
    return _split(lambda _: st.just(0))(threads)


CHECKS = (
    Check(
        "even-split",
        "sizes that divide evenly among the threads",
        "Each partition needs the total of all partitions to its left, and only once those are "
        "complete. The scan is inclusive.",
        lambda _: _strata(_whole_shares, ONE, *TEAMS),
    ),
    Check(
        "uneven-split",
        "sizes that leave a remainder",
        "size % threads elements are left over. The first threads take one each, which also "
        "moves the start of every later partition.",
        lambda _: _strata(_split(lambda threads: st.integers(1, threads - 1)), *TEAMS),
    ),
    Check(
        "boundary-sizes",
        "sizes around powers of two",
        "Look at the first and last index of each partition or block.",
        _boundaries,
        range(4 * MAX_THREADS + 1, arrays.MAX_SIZE + 1),
    ),
    Check(
        "large-arrays",
        "large arrays",
        "If only large arrays fail, look for a missing barrier, a fixed-size buffer or an index "
        "that overflows.",
        _large,
        range(1000, arrays.MAX_SIZE + 1),
    ),
    Check(
        "empty-array",
        "an empty array",
        "An empty vector has no data[0], and its size() - 1 wraps around.",
        lambda _: [st.builds(ScanCase, values=st.just(()), threads=t) for t in (ONE, FEW, ALL)],
    ),
    Check(
        "fewer-elements-than-threads",
        "fewer elements than threads",
        "Some partitions are empty. Their total is 0, and they have no last element to read.",
        lambda _: (
            _strata(lambda threads: st.integers(1, threads - 1), *TEAMS)
            + _strata(lambda threads: st.just(threads - 1), MANY)
        ),
    ),
    Check(
        "one-element-partitions",
        "partitions of one element",
        "A partition of one element still has a total, even though its scan loop never runs.",
        lambda _: _strata(lambda threads: st.integers(threads, 2 * threads - 1), ONE, *TEAMS),
    ),
    Check(
        "negative-values",
        "negative values",
        "A partition's total is its last prefix sum. With negative values that is not its maximum.",
        lambda _: [
            _cases(team, _whole_shares, -9, high, ("random",)) for team in TEAMS for high in (-1, 9)
        ],
    ),
    Check(
        "large-values",
        "sums that nearly fill the element type",
        "Keep totals and offsets in the vector's own element type.",
        lambda _: [_cases(team, _whole_shares, 1, 9, ("random",), True) for team in (*TEAMS, ONE)],
    ),
)


def smaller(case: ScanCase) -> list[Cases]:
    """Draw smaller cases.

    Thinner partitions or new signs are avoided, as they may be other bugs.
    """
    share = min(case.size // case.threads, 2)
    digits = st.integers(-9 if case.bounds[0] < 0 else 0, 9)

    def tiny(threads: int) -> st.SearchStrategy[tuple[tuple[int, ...], int]]:
        sizes = st.integers(share * threads, min(arrays.TINY, case.size))
        lists = sizes.flatmap(lambda size: st.tuples(*[digits] * size))
        return st.tuples(lists, st.just(threads))

    def variant(drawn: tuple[tuple[int, ...] | arrays.Recipe, int]) -> ScanCase:
        return ScanCase(values=drawn[0], threads=drawn[1], magnified=case.magnified)

    tiny_teams = st.integers(1, min(case.threads, arrays.TINY // share if share else MAX_THREADS))
    recipes = arrays.shorter_recipes(case, arrays.TINY + 1)
    # Half the draws keep the case's own threads.
    teams = st.sampled_from([*range(1, case.threads), *[case.threads] * case.threads])
    shorter = st.tuples(recipes, teams).map(variant)
    return [
        tiny_teams.flatmap(tiny).map(variant),
        shorter.filter(lambda each: each.size >= share * each.threads),
    ]
