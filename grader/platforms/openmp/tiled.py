"""Timing on inputs of hundreds of megabytes, which would take longer to send than to work on.

So the driver lays an array out from windows of a small pool. A part on which the whole answer
depends follows only once the clock runs. When it has stopped, some values are read from the frozen
process at secret places. Then the driver returns a randomly weighted checksum of each block, which
any wrong value changes.
"""

import statistics
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.function import PLACE, Function, Reply, Request
from grader.platforms.function_task import FunctionTask
from grader.platforms.program import CaseT, Timed, Trial
from grader.platforms.protocol import Command, Verb
from grader.sandbox import Binding, Ending, Outcome
from grader.util.seeds import derive

# A call takes far less time than starting a process, so a round is the median of several.
CALLS_PER_ROUND = 3
SECONDS_PER_ROUND = 0.25
# The shortest calls vary the most, and on many cores those are the reference's. While a mark is in
# doubt, repeating them narrows the ratio more cheaply than further rounds do.
CALLS_IN_DOUBT, SECONDS_IN_DOUBT = 7, 0.05


@dataclass(frozen=True)
class Tiled:
    """A large array, which the driver assembles by copying windows of a small pool end to end.

    Parameters:
        size, window: The number of elements in the whole array, and in each window.
        starts, pool: The index in the pool at which each window begins, and the pool's values.

    Example:
        # This stands for [30, 40, 10, 20].
        Tiled(size=4, window=2, starts=np.array([2, 0]), pool=np.array([10, 20, 30, 40]))
    """

    size: int
    window: int
    starts: NDArray[np.int64]
    pool: NDArray[Any]

    def command(self, slot: int) -> Command:
        parts = np.array([self.size, self.window], np.int64), self.starts, self.pool
        return Command(Verb.TILE, slot, b"".join(p.tobytes() for p in parts), self.pool.dtype.char)


@dataclass(frozen=True)
class TimedInput:
    """The arguments of one timed call of a `TiledTask`, with the means to check its answer.

    Parameters:
        arguments, late: The `Tiled` arrays, and first elements that are sent only with the call.
        output, noun: The position of the output array, and what messages call one element of it.
        places, values_at_places: Some secret indices of the output, and the right values there.
        weights, checksums: A weight for each element of a block, and each block's weighted sum.

    Example:
        def right_checksums(timed, answer):  # what `timed.checksums` must equal
            return answer.astype(np.uint64).reshape(-1, len(timed.weights)) @ timed.weights
    """

    arguments: Sequence[Tiled]
    late: Mapping[int, NDArray[Any]]
    """The first elements of some arguments, which are sent only with the call."""
    output: int
    """The position of the output array, which the fields below describe."""
    places: NDArray[np.int64]
    values_at_places: NDArray[np.int64]
    weights: NDArray[np.uint64]
    checksums: NDArray[np.uint64]
    noun: str = "value"


class TiledTask(FunctionTask[CaseT]):
    """A `FunctionTask` that is timed on `Tiled` arrays, because its input is too large to send.

    Parameters:
        timed_input(size, seed): Define this to return the `TimedInput` of one timed call.
        watched_input(size): Define this to return the arguments on which the rules are judged.

    Example:
        class Scan(TiledTask):  # and the other methods
            def watched_input(self, size):
                return self.timed_input(size, seed=0).arguments
    """

    @abstractmethod
    def timed_input(self, size: int, seed: int) -> TimedInput: ...

    @abstractmethod
    def watched_input(self, size: int) -> Sequence[Tiled]:
        """Return any arguments that the function can work on. Its answer is not judged."""

    def diagnosed(
        self, judge: Callable[[CaseT], Failure | None], case: CaseT, failure: Failure
    ) -> Failure | None:
        """The same failure with its cause, if the answers to further cases show it."""
        return None

    def laying_out(self, arguments: Sequence[Tiled], threads: int, *then: Command) -> Request:
        tiles = (each.command(slot) for slot, each in enumerate(arguments))
        extra_time = max(each.size for each in arguments) / self.size_per_time_limit
        return Request([Command(Verb.WORKERS, threads), *tiles, *then], threads, extra_time)

    def watching(self, size: int, threads: int) -> Request:
        return self.laying_out(self.watched_input(size), threads, self.call(Verb.WATCH))

    def time(self, function: Function[CaseT], bench: Bench, trial: Trial) -> Timed | Failure:
        calls: list[float] = []
        bind: Binding = "threads"
        for call in count():
            fresh = replace(trial, seed=derive(trial.seed, call))
            if isinstance(called := self._timed_call(function, bench, fresh, bind), Failure):
                return called
            if bind and called.spawned:
                bind = None  # its new threads had to share their parent's one core
                continue
            calls.append(called.seconds)
            is_cheap = trial.is_in_doubt and sum(calls) < SECONDS_IN_DOUBT
            wanted = CALLS_IN_DOUBT if is_cheap else CALLS_PER_ROUND
            if trial.is_brief or len(calls) >= wanted or sum(calls) > SECONDS_PER_ROUND:
                break
        return Timed(statistics.median(calls))

    def _timed_call(
        self, function: Function[CaseT], bench: Bench, trial: Trial, bind: Binding
    ) -> Outcome | Failure:
        timed = self.timed_input(trial.size, trial.seed)
        layout = self.laying_out(timed.arguments, trial.cores)

        def ask(*commands: Command, bind: Binding = None) -> Reply | Failure:
            return function.ask(bench, replace(layout, commands=commands, bind=bind))

        if isinstance(failure := function.ask(bench, layout), Failure):
            return failure
        late = [Command(Verb.PATCH, at, v.tobytes(), v.dtype.char) for at, v in timed.late.items()]
        called = ask(*late, self.call(), Command(Verb.LOCATE, timed.output), bind=bind)
        if isinstance(called, Failure):
            return called
        seen = _peek(bench, called, timed)
        summed = ask(Command(Verb.CHECKSUM, timed.output, timed.weights.tobytes()))
        if isinstance(summed, Failure):
            return summed

        answer, block = summed.parts[0].ljust(timed.checksums.nbytes), len(timed.weights)
        wrong_blocks = np.frombuffer(answer, np.uint64, len(timed.checksums)) != timed.checksums
        if wrong_blocks.any():
            first = block * int(np.argmax(wrong_blocks))
            between = f"between index {first:,} and {first + block - 1:,}"
            what = f"the first wrong {timed.noun} lies {between}"
        elif not np.array_equal(seen, timed.values_at_places):
            what = f"the {timed.noun}s were not all there when {self.function} returned"
        else:
            return called.outcome
        where = f"On {self.size_in_words(trial.size)} with OMP_NUM_THREADS={trial.cores}"
        return Failure(reason="wrong_answer", message=f"{where}, {what}.")


def _peek(bench: Bench, called: Reply, timed: TimedInput) -> NDArray[Any]:
    """Some elements of the frozen process's array."""
    element = timed.arguments[timed.output].pool.dtype
    memory, width = b"", element.itemsize
    if called.outcome.ending == Ending.PAUSED and len(called.parts[0]) == PLACE.size:
        pid, address = PLACE.unpack(called.parts[0])
        memory = bench.sandbox.peek(pid, [address + width * int(at) for at in timed.places], width)
    return np.frombuffer(memory, element, len(memory) // width)
