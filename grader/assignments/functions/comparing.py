"""Comparing a function's results with the right ones, and saying where they differ."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.assignments.functions.values import is_unset
from grader.assignments.mistakes import AuthorError, caller
from grader.model.results import Failure

USUAL_RTOL = {4: 1e-4, 8: 1e-9}
SHOWN_ELEMENTS = 8


@dataclass(frozen=True)
class Close:
    """The tolerance within which a floating-point answer counts as right.

    A float may differ from the expected value by `atol + rtol * abs(expected)`. Integers must
    always be equal, and `nan` never passes. `grader doctor` reports a tolerance that is too tight
    or too loose.

    Parameters:
        rtol: The relative tolerance. The default is 1e-4 for float32 and 1e-9 for float64.
        atol: The absolute tolerance. If you leave it out, every element may differ by `rtol` times
            the largest expected magnitude, or by more where rounding the inputs would move the
            answer as far.

    Example:
        from grader.api import Close

        # In a FunctionAssignment. Where 100 is expected, this accepts an error of up to 0.11.
        compare = Close(rtol=1e-3, atol=0.01)
    """

    rtol: float | None = None
    atol: float | None = None

    def __post_init__(self) -> None:
        for each in (self.rtol, self.atol):
            if each is not None and not (isinstance(each, int | float) and 0 <= each < np.inf):
                raise AuthorError(caller(), "`rtol` and `atol` must be numbers from 0 up")

    def rtol_for(self, dtype: np.dtype[Any]) -> float:
        return USUAL_RTOL[dtype.itemsize] if self.rtol is None else self.rtol

    def wrong(
        self, got: NDArray[Any], expected: NDArray[Any], noise: float = 0
    ) -> NDArray[np.bool]:
        """Return a mask of the wrong elements. A `nan` is always wrong."""
        if got.dtype.kind != "f":
            return np.asarray(got != expected)
        finite, rtol = np.isfinite(expected), self.rtol_for(got.dtype)
        sizes = np.where(finite, np.abs(expected), 0)
        if self.atol is None:
            allowed = max(noise, rtol * sizes.max(initial=0), float(np.finfo(got.dtype).tiny))
        else:
            allowed = self.atol + rtol * sizes
        with np.errstate(invalid="ignore", over="ignore"):
            exact = got == expected.astype(got.dtype)
            return np.asarray(~(exact | (np.abs(got - expected) <= allowed)))


def difference(
    name: str, got: NDArray[Any], expected: NDArray[Any], wrong: NDArray[np.bool]
) -> Failure:
    first = int(np.argmax(wrong.ravel()))
    value, index = got.flat[first], ", ".join(map(str, np.unravel_index(first, got.shape or (1,))))
    if got.ndim:
        message = f"First difference at {name}[{index}]; {wrong.sum():,} of {got.size:,} are wrong."
    else:
        message = f"{name} is wrong."
    if got.dtype.kind != "b" and is_unset(np.asarray(value)):
        message += (
            " It is as it was before the call: never set, or added to without being set first."
        )
    elif got.dtype.kind == "f" and np.isfinite(value):
        message += f" It is off by {abs(value - expected.flat[first]):.3g}."
    return Failure(
        reason="wrong_answer",
        message=message,
        expected=window(expected.astype(got.dtype), first),
        got=window(got, first),
    )


def window(values: NDArray[Any], index: int = 0) -> str:
    """Show a few elements around `index`, in the order in which they are stored."""
    start = 0 if values.size <= SHOWN_ELEMENTS else max(0, index - 3)
    shown = [str(each).removesuffix(".0") for each in values.flat[start : start + SHOWN_ELEMENTS]]
    if not values.ndim:
        return shown[0]
    more = start + SHOWN_ELEMENTS < values.size
    text = f"[{', '.join(['...'] * (start > 0) + shown + ['...'] * more)}]"
    return f"{text} from index {start}" if start else text
