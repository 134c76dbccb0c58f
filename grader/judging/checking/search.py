"""Hypothesis, set up so that the seed alone decides what it draws.

Its own generator mixes in constants from whichever modules happen to be imported, which would give
two students different cases. So it gets its random bytes from us, as it would from a fuzzer.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from random import Random
from typing import Any, TypeVar

import hypothesis
from hypothesis import HealthCheck, Phase, Verbosity, given, settings
from hypothesis.database import InMemoryExampleDatabase
from hypothesis.strategies import SearchStrategy

from grader.util.seeds import derive

T = TypeVar("T")

BYTES_PER_EXAMPLE = 1 << 16
# Extra draws are needed, since a filter may refuse one and a small strategy repeats itself.
DRAWS_PER_EXAMPLE, SPARE_DRAWS = 10, 40


class _FoundError(Exception):
    pass


class _Escape(BaseException):
    """Carries an exception past Hypothesis, which would take it for a failure to shrink."""


def search(strategy: SearchStrategy[T], fails: Callable[[T], bool], tries: int, seed: int) -> None:
    """Call `fails` on up to `tries` examples, and from the first true answer on smaller ones."""
    seen: set[T] = set()

    def judge(example: T) -> None:
        seen.add(example)
        try:
            failed = fails(example)
        except Exception as error:
            raise _Escape(error) from None
        if failed:
            raise _FoundError

    test = _test_of(strategy, judge)
    try:
        with suppress(_FoundError):
            # Zeros give the simplest example.
            for choices in chain([bytes(BYTES_PER_EXAMPLE)], _random_bytes(tries, seed)):
                test.hypothesis.fuzz_one_input(choices)
                if len(seen) >= tries:
                    break
            return
        with suppress(_FoundError):
            test()
    except _Escape as escape:
        raise escape.args[0] from None


def draw(strata: Sequence[SearchStrategy[T]], count: int, seed: int) -> list[T]:
    """Draw up to `count` different examples, shared evenly among the strategies in `strata`."""
    examples: list[T] = []
    for index, stratum in enumerate(strata[:count]):
        share = len(range(index, count, len(strata)))
        examples += _examples(stratum, share, derive(seed, index))
    return list(dict.fromkeys(examples))


def _examples(strategy: SearchStrategy[T], count: int, seed: int) -> list[T]:
    seen: dict[T, None] = {}
    test = _test_of(strategy, lambda example: seen.update({example: None}))
    for choices in _random_bytes(count, seed):
        test.hypothesis.fuzz_one_input(choices)
        if len(seen) == count:
            break
    return list(seen)


def _random_bytes(examples: int, seed: int) -> Iterator[bytes]:
    random = Random(seed)
    for _ in range(DRAWS_PER_EXAMPLE * examples + SPARE_DRAWS):
        yield random.randbytes(BYTES_PER_EXAMPLE)


def _test_of(strategy: SearchStrategy[T], judge: Callable[[T], None]) -> Any:
    """Make a Hypothesis test. Calling it only shrinks the failure that fuzzing has found."""

    @settings(
        phases=[Phase.reuse, Phase.shrink],
        database=InMemoryExampleDatabase(),
        derandomize=False,
        deadline=None,
        print_blob=False,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    @hypothesis.seed(0)
    @given(strategy)
    def test(example: T) -> None:
        judge(example)

    return test
