"""The parameters with which an author declares a function."""

import ast
from collections.abc import Mapping
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from grader.assignments.mistakes import AuthorError, authors_code, caller

C_TYPES = {
    "float32": "float",
    "float64": "double",
    "int8": "int8_t",
    "int16": "int16_t",
    "int32": "int",
    "int64": "int64_t",
    "uint8": "uint8_t",
    "uint16": "uint16_t",
    "uint32": "unsigned",
    "uint64": "uint64_t",
    "bool": "bool",
}
# NumPy takes "float" and "int" for 64 bits, which an author who thinks of C does not mean.
C_NAMES = {c: name for name, c in C_TYPES.items()}
ARITHMETIC = {"min": min, "max": max, "abs": abs}
INT_MAX = 2**31 - 1

Bound = float | str | None
"""A number, or arithmetic on sizes."""


@dataclass(frozen=True)
class Formula:
    """A number, or arithmetic on sizes such as `n + 1`."""

    source: float | str
    where: str

    @property
    def names(self) -> set[str]:
        with authors_code(self.where):
            try:
                nodes = ast.walk(ast.parse(str(self.source).strip(), mode="eval"))
            except SyntaxError:
                raise AuthorError(self.where, f"`{self.source}` is not a formula") from None
        return {node.id for node in nodes if isinstance(node, ast.Name)} - ARITHMETIC.keys()

    def __call__(self, sizes: Mapping[str, Any]) -> Any:
        if not isinstance(self.source, str):
            return self.source
        with authors_code(self.where):
            return eval(self.source, {"__builtins__": ARITHMETIC}, dict(sizes))


class Size:
    """An `int` parameter that gives the length of arrays, or another amount of work.

    The checks choose its values from `least`, `least + step` and so on, up to `most`. A benchmark
    may go past `most`. The shapes and bounds of other parameters refer to a size by its name.

    Parameters:
        least: The smallest value, which must be 0 or more.
        most: The largest value in the checks, which must be below 2**31. Keep it small enough that
            a naive solution needs less than a second.
        step: The distance between allowed values. The default is 1.

    Example:
        from grader.api import In, Size

        # In C: int n, const float* x. Here n is always a multiple of 32.
        parameters = {"n": Size(32, 4096, step=32), "x": In("float32", "n")}
    """

    dtype = np.dtype(np.int32)

    def __init__(self, least: int, most: int, step: int = 1) -> None:
        self.where = caller()
        if not all(isinstance(each, int | np.integer) for each in (least, most, step)):
            raise AuthorError(self.where, "a Size takes whole numbers, such as 10**6 and not 1e6")
        if not (0 <= least <= most <= INT_MAX and step > 0):
            raise AuthorError(
                self.where, "a Size needs 0 <= least <= most < 2**31, and a step above 0"
            )
        self.least, self.step = int(least), int(step)
        self.most = self.nearest(int(most))

    def nearest(self, size: int) -> int:
        """The largest allowed value up to this one, which may lie past `most`."""
        return self.least + max(0, size - self.least) // self.step * self.step


class Valued:
    """A parameter whose values lie from `low` to `high`, both included."""

    def __init__(self, dtype: DTypeLike, low: Bound = None, high: Bound = None) -> None:
        self.where = caller()
        self.dtype = element_type(dtype, self.where)
        self.low, self.high = (
            None if end is None else Formula(end, self.where) for end in (low, high)
        )
        if not isinstance(low, str) and not isinstance(high, str):
            self.bounds({})

    def bounds(self, sizes: Mapping[str, Any]) -> tuple[Any, Any]:
        low, high = (end(sizes) if end else None for end in (self.low, self.high))
        least, most, usual = _limits(self.dtype)
        if low is None:
            low = max(least, -usual if high is None or high > -usual else high - usual)
        if high is None:
            high = min(most, usual if low < usual else low + usual)
        numbers = all(
            isinstance(end, int | float | np.number) and isfinite(end) for end in (low, high)
        )
        if not (numbers and least <= low <= high <= most):
            raise AuthorError(self.where, f"{self.dtype} holds no values from {low} to {high}")
        return low, high


class Scalar(Valued):
    """A parameter that holds one number, which the grader draws at random for each case.

    Parameters:
        dtype: The type, which is "float32", "float64", "bool", "int8" to "int64", or "uint8" to
            "uint64".
        low: The smallest value. It is a number, or arithmetic on sizes such as "n // 2".
        high: The largest value, given in the same way. By default floats lie from -1 to 1, and
            integers from -1000 to 1000, as far as the type can hold them.

    Example:
        from grader.api import Scalar, Size

        # In C: int n, float alpha, int start
        parameters = {
            "n": Size(1, 1000),
            "alpha": Scalar("float32", 0.5, 2),
            "start": Scalar("int32", 0, "n - 1"),
        }
    """


class Array(Valued):
    """An array that is stored by rows. Without a shape, it is a pointer to one value."""

    is_read = is_written = True

    def __init__(
        self, dtype: DTypeLike, *shape: int | str, low: Bound = None, high: Bound = None
    ) -> None:
        super().__init__(dtype, low, high)
        if not all(isinstance(each, int | str) for each in shape):
            raise AuthorError(
                self.where, 'a shape is written as "m", "n + 1", 3, one after another'
            )
        self.lengths = [Formula(each, self.where) for each in shape]

    def shape(self, sizes: Mapping[str, Any]) -> tuple[int, ...]:
        # As in C, `/` between whole numbers rounds down.
        return tuple(int(length(sizes)) for length in self.lengths)


class In(Array):
    """An array that the function only reads. The grader fills it with random values.

    The function gets a `const` pointer to the elements, which are stored by rows.

    Parameters:
        dtype: The type of the elements, as for `Scalar`.
        *shape: One length for each dimension. A length is a number, the name of a `Size`, or
            arithmetic such as "n + 1". Without any length, the array holds one value.
        low: The smallest value of an element. It is a number, or arithmetic on sizes.
        high: The largest value of an element. Both bounds have the same defaults as for `Scalar`.

    Example:
        from grader.api import In, Size

        # In C: int m, int n, const double* matrix, const int* columns
        parameters = {
            "m": Size(1, 300),
            "n": Size(1, 300),
            "matrix": In("float64", "m", "n"),
            "columns": In("int32", "m", low=0, high="n - 1"),
        }
    """

    is_written = False


class Out(Array):
    """An array that the function must fill with its answer.

    The array is not set to 0 before the call, so the grader notices an element that is never set.
    Your `expected` method returns the array's right contents.

    Parameters:
        dtype: The type of the elements, as for `Scalar`.
        *shape: One length for each dimension, as for `In`. The elements are stored by rows.

    Example:
        from grader.api import In, Out, Size

        # In C: int n, const float* x, float* differences
        parameters = {
            "n": Size(2, 10_000),
            "x": In("float32", "n"),
            "differences": Out("float32", "n - 1"),
        }
    """

    is_read = False


class InOut(Array):
    """An array that the function reads and then changes in place.

    Your `expected` method is given the contents before the call, and returns the right contents
    after it.

    Parameters:
        dtype: The type of the elements, as for `Scalar`.
        *shape: One length for each dimension, as for `In`. The elements are stored by rows.
        low: The smallest value of an element before the call, as for `In`.
        high: The largest value of an element before the call, as for `In`.

    Example:
        import numpy as np

        from grader.api import FunctionAssignment, InOut, Size

        class SortKeys(FunctionAssignment):
            '''Sort the keys in ascending order.'''

            name = "sort-keys"
            platform = "openmp"
            parameters = {"n": Size(0, 10_000), "keys": InOut("int32", "n", low=0, high=999)}

            def expected(self, keys):
                return np.sort(keys)

        ASSIGNMENT = SortKeys()
    """


Parameter = Size | Scalar | Array


def element_type(dtype: DTypeLike, where: str) -> np.dtype[Any]:
    try:
        element = np.dtype(C_NAMES.get(dtype, dtype) if isinstance(dtype, str) else dtype)
    except TypeError:
        element = None
    if element is None or dtype is None or element.name not in C_TYPES:
        raise AuthorError(where, f"the type {dtype!r} is not one of {', '.join(C_TYPES)}")
    return element


def _limits(dtype: np.dtype[Any]) -> tuple[float, float, float]:
    """Return the type's least and greatest value, and the default distance of values from 0."""
    if dtype.kind == "f":
        return float(np.finfo(dtype).min), float(np.finfo(dtype).max), 1.0
    return (0, 1, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max, 1000)
