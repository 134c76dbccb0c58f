"""Test cases that are arrays of integers.

An `ArrayCase` holds either a few literal values or a `Recipe`, which is a short description that
NumPy expands into a long array. `recipes` is a Hypothesis strategy that draws recipes.

Example:
    recipe = arrays.Recipe(size=1000, pattern="sorted", low=0, high=99, key=1)
    assert len(arrays.ArrayCase(values=recipe).array()) == 1000
"""

from collections.abc import Iterable
from typing import Annotated, Literal, Self, get_args

import numpy as np
from hypothesis import strategies as st
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field, model_validator

from grader.platforms.program import Case

Integers = NDArray[np.int64]
Int32 = Annotated[int, Field(ge=-(2**31), lt=2**31)]
Pattern = Literal[
    "random",
    "constant",
    "sorted",
    "reversed",
    "two-valued",
    "spread",
    "lowest-last",
    "highest-last",
]
TINY = 8
MAX_SIZE = 1 << 24
WORDS: dict[Pattern, str] = {
    "random": "in random order",
    "constant": "all equal",
    "sorted": "in ascending order",
    "reversed": "in descending order",
    "two-valued": "of just two values",
    "spread": "shuffled, with a gap in the middle",
    "lowest-last": "the highest first and the lowest last",
    "highest-last": "the lowest first and the highest last",
}


class Recipe(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    size: Annotated[int, Field(ge=0, le=MAX_SIZE)]
    pattern: Pattern
    low: Int32
    high: Int32
    key: Annotated[int, Field(ge=0)]

    @model_validator(mode="after")
    def _range_in_order(self) -> Self:
        if self.high - self.low < 4:
            raise ValueError("high must exceed low by at least 4")
        return self

    def expand(self) -> Integers:
        random = np.random.default_rng([self.key, self.size])

        def between(low: int, high: int, size: int = self.size) -> Integers:
            return random.integers(low, high, size, endpoint=True)

        match self.pattern:
            case "random":
                return between(self.low, self.high)
            case "constant":
                return between(self.low + 1, self.high, 1).repeat(self.size)
            case "sorted" | "reversed":
                values = np.sort(between(self.low, self.high))
                return values if self.pattern == "sorted" else values[::-1]
            case "two-valued":
                return random.permutation(np.resize([self.low, self.high], self.size))
            case "spread":
                # The middle value differs from both neighbours, and the middle pair's sum is odd.
                middle = int(between(self.low + 1, self.high - 2, 1)[0])
                centre = [middle] if self.size % 2 else [middle, middle + 1][: self.size]
                side = (self.size - len(centre)) // 2
                below, above = (
                    between(self.low, middle - 1, side),
                    between(middle + 2, self.high, side),
                )
                return random.permutation(np.concatenate([below, centre, above]).astype(np.int64))
            case "lowest-last" | "highest-last":
                values = between(self.low + 1, self.high - 1)
                values[:1], values[-1:] = self.low, self.high
                return values if self.pattern == "highest-last" else values[::-1]


class ArrayCase(Case):
    values: tuple[Int32, ...] | Recipe

    @property
    def size(self) -> int:
        return self.values.size if isinstance(self.values, Recipe) else len(self.values)

    @property
    def bounds(self) -> tuple[int, int]:
        if isinstance(self.values, Recipe):
            return self.values.low, self.values.high
        return min(self.values, default=0), max(self.values, default=0)

    @property
    def complexity(self) -> tuple[int, ...]:
        if isinstance(self.values, Recipe):
            return self.size, 1, get_args(Pattern).index(self.values.pattern)
        return self.size, 0, sum(map(abs, self.values))

    def array(self) -> Integers:
        if isinstance(self.values, Recipe):
            return self.values.expand()
        return np.array(self.values, dtype=np.int64)

    def describe(self) -> str:
        if not isinstance(self.values, Recipe) or self.size <= TINY:
            return str(self.array().tolist())
        low, high = self.bounds
        return f"{self.size:,} numbers from {low} to {high}, {WORDS[self.values.pattern]}"

    def listing(self) -> str:
        return "".join(f"{value}\n" for value in self.array().tolist())


def recipes(
    sizes: st.SearchStrategy[int], low: int, high: int, *patterns: Pattern
) -> st.SearchStrategy[Recipe]:
    return st.builds(
        Recipe,
        size=sizes,
        pattern=st.sampled_from(patterns or get_args(Pattern)),
        low=st.just(low),
        high=st.just(high),
        key=st.integers(0, 2**32),
    )


def shorter_recipes(case: ArrayCase, least: int) -> st.SearchStrategy[Recipe]:
    """Draw the case's recipe at smaller sizes, from a tiny array up to its own size."""
    if not isinstance(case.values, Recipe):
        return st.nothing()
    recipe = case.values
    candidates = around([*range(TINY, 16), *powers_of_two(16, case.size)], least, case.size - 1)
    if not candidates:
        return st.nothing()
    return st.sampled_from(candidates).map(lambda size: recipe.model_copy(update={"size": size}))


def powers_of_two(least: int, most: int) -> list[int]:
    return [1 << power for power in range(most.bit_length()) if 1 << power >= least]


def around(boundaries: Iterable[int], least: int, most: int) -> list[int]:
    near = {boundary + step for boundary in boundaries for step in (-1, 0, 1)}
    return sorted(size for size in near if least <= size <= most)
