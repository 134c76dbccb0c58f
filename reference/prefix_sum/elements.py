"""The element type is the student's choice, so inputs are fitted to what it holds exactly."""

from typing import Any

import numpy as np

from grader.api import arrays

ElementType = np.dtype[Any]


def exact_limit(element: ElementType) -> int:
    """Return the limit up to which both the type and the oracle's int64 hold every integer."""
    limit = 2 ** (np.finfo(element).nmant + 1) if element.kind == "f" else np.iinfo(element).max
    return int(min(limit, 2**63 - 1))


def fitted(values: arrays.Integers, element: ElementType, magnify: bool = False) -> arrays.Integers:
    """Fit the values so that the type holds every partial sum, in any order of adding."""
    if element.kind == "u":
        values = np.abs(values)
    limit, total = exact_limit(element), int(np.abs(values).sum())
    if total > limit:
        return scaled_down(values, -(-total // limit))
    return values * (limit // total) if magnify and total else values


def scaled_down(values: arrays.Integers, divisor: int) -> arrays.Integers:
    """Divides the running total, so that small values become sparse and not all zero."""
    scaled: arrays.Integers = np.diff(np.cumsum(np.abs(values)) // divisor, prepend=0)
    return np.where(values < 0, -scaled, scaled)
