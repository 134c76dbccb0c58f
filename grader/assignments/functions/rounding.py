"""What rounding does to a function's answer, and what dropping an element does, by experiment.

Summing k terms in another order changes the result about as much as moving each term by sqrt(k)
units in its last place. So the oracle is asked again on inputs that have been moved that far.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from grader.assignments.functions.signature import Signature
from grader.assignments.functions.values import Values
from grader.assignments.mistakes import AuthorError

TRIES = 3

Answers = Sequence[NDArray[Any]]
Oracle = Callable[[Values], Answers]


class Rounding(NamedTuple):
    """How far one result moves when its sums are taken in another order."""

    absolute: float
    relative: float


def without_an_element(
    signature: Signature, oracle: Oracle, values: Values
) -> Iterator[tuple[int, Answers]]:
    """For each input of floats: its size, and the answers if a typical element of it were 0."""
    for name in _float_inputs(signature, values):
        array = values[name].copy()
        array.flat[np.argpartition(np.abs(array).ravel(), array.size // 2)[array.size // 2]] = 0
        try:
            yield array.size, oracle({**values, name: array})
        except AuthorError:  # a 0 is no valid input, as for a divisor
            continue


def roundings(
    signature: Signature, oracle: Oracle, values: Values, elements: Sequence[np.dtype[Any]]
) -> list[Rounding]:
    answers, names = oracle(values), _float_inputs(signature, values)
    # The number of outputs that one input affects gives the number of terms in each output.
    terms = [1.0]
    for size, others in without_an_element(signature, oracle, values):
        terms += [
            size * float(np.mean(a != b)) for a, b in zip(answers, others, strict=True) if a.size
        ]
    if not names and all(each.size == 1 for each in answers):
        terms += [each for each in values.values() if isinstance(each, int)]
    units, random = max(1.0, max(terms) ** 0.5 / 2), np.random.default_rng(0)

    moved = [0.0] * len(answers)
    for _ in range(TRIES if names else 0):
        shaken = {name: _shaken(values[name], units, random) for name in names}
        try:
            others = oracle({**values, **shaken})
        except AuthorError:
            continue
        moved = [max(m, _typical_gap(a, b)) for m, a, b in zip(moved, answers, others, strict=True)]
    return [
        Rounding(absolute, units * float(np.finfo(each).eps) / 2 if each.kind == "f" else 0)
        for absolute, each in zip(moved, elements, strict=True)
    ]


def _float_inputs(signature: Signature, values: Values) -> list[str]:
    return [n for n, each in signature.inputs.items() if each.dtype.kind == "f" and values[n].size]


def _shaken(array: NDArray[Any], units: float, random: np.random.Generator) -> NDArray[Any]:
    factors = 1 + units * np.finfo(array.dtype).eps / 2 * random.uniform(-1, 1, array.shape)
    return np.asarray(array * factors, array.dtype)


def _typical_gap(first: NDArray[Any], second: NDArray[Any]) -> float:
    """Use the median, so that a few outputs that jump past a threshold do not count."""
    both = np.isfinite(first) & np.isfinite(second)
    gaps = np.abs(first[both].astype(np.float64) - second[both])
    return float(np.median(gaps)) if gaps.size else 0.0
