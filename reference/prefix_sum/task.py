"""A scan in place, of whichever element type the student has chosen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.api import Failure, Results, Tiled, TiledTask, TimedInput, Trial, Watched, arrays
from reference.prefix_sum.cases import ScanCase
from reference.prefix_sum.elements import ElementType, fitted
from reference.prefix_sum.timed_input import BLOCK, timed_input

SHOWN_ELEMENTS = 8


@dataclass
class ScanTask(TiledTask[ScanCase]):
    element: ElementType
    element_name: str

    function = "prefix_sum"
    parameters = ("data",)
    watched_sizes = Watched(1 << 21, 1 << 24, 1 << 26)
    size_per_time_limit = 10_000_000

    def __post_init__(self) -> None:
        self.results = {0: self.element}

    def size_in_words(self, size: int) -> str:
        return f"{size:,} elements"

    def workers(self, case: ScanCase) -> int:
        return case.threads

    def on_workers(self, case: ScanCase, workers: int) -> ScanCase:
        return case.model_copy(update={"threads": workers})

    def bytes_moved(self, size: int) -> int:
        return 2 * size * self.element.itemsize

    def arguments(self, case: ScanCase) -> Sequence[NDArray[Any]]:
        return [self._values(case).astype(self.element)]

    def timed_case(self, trial: Trial) -> ScanCase:
        """Only the rules and `grader doctor` use this, since a timed call's input is tiled."""
        recipe = arrays.Recipe(size=trial.size, pattern="random", low=1, high=9, key=trial.seed)
        return ScanCase(values=recipe, threads=trial.cores)

    def watched_input(self, size: int) -> Sequence[Tiled]:
        starts = np.zeros(-(-size // BLOCK), np.int64)
        return [Tiled(size, BLOCK, starts, np.ones(BLOCK, self.element))]

    def timed_input(self, size: int, seed: int) -> TimedInput:
        return timed_input(size, seed, self.element)

    def judge_results(self, results: Results, case: ScanCase) -> Failure | None:
        (got,), values = results, self._values(case)
        expected = np.cumsum(values).astype(got.dtype)
        if np.array_equal(got, expected):
            return None
        if len(got) != len(expected):
            first, message = 0, f"The vector had {len(expected)} elements and now has {len(got)}."
        else:
            first = int(np.argmax(got != expected))
            message = f"First difference at index {first}, {_place(first, len(got), case.threads)}."
        if not np.array_equal(values, case.array()):
            message += f" Fitted to {self.element_name}, the input was {_window(values, first)}."
        return Failure(
            reason="wrong_answer",
            message=message,
            expected=_window(expected, first),
            got=_window(got, first),
        )

    def diagnosed(
        self, judge: Callable[[ScanCase], Failure | None], case: ScanCase, failure: Failure
    ) -> Failure | None:
        """Many bugs leave a tiny array as it was, so an ordinary one must be unchanged too."""
        ordinary = self.watched_case(SHOWN_ELEMENTS, min(2, case.threads))
        if self._is_unchanged(case, failure) and self._is_unchanged(ordinary, judge(ordinary)):
            message = f"{failure.message} The array is unchanged, so are the sums written into it?"
            return failure.model_copy(update={"message": message, "explained": True})
        return None

    def _is_unchanged(self, case: ScanCase, failure: Failure | None) -> bool:
        return failure is not None and failure.got == _window(self.arguments(case)[0], 0)

    def _values(self, case: ScanCase) -> arrays.Integers:
        return fitted(case.array(), self.element, case.magnified)


def _place(index: int, size: int, threads: int) -> str:
    """Where an index lies in the handout's partitioning."""
    share, left = divmod(size, threads)
    starts = [thread * share + min(thread, left) for thread in range(threads + 1)]
    thread = max(thread for thread in range(threads) if starts[thread] <= index)
    if index == starts[thread]:
        return f"where thread {thread}'s part starts"
    if index == starts[thread + 1] - 1:
        return f"where thread {thread}'s part ends"
    return f"inside thread {thread}'s part"


def _window(values: NDArray[Any], index: int) -> str:
    start = 0 if len(values) <= SHOWN_ELEMENTS else max(0, index - 3)
    shown = [str(value).removesuffix(".0") for value in values[start : start + SHOWN_ELEMENTS]]
    more = start + SHOWN_ELEMENTS < len(values)
    text = f"[{', '.join(['...'] * (start > 0) + shown + ['...'] * more)}]"
    return f"{text} from index {start}" if start else text
