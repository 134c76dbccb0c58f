"""The task of writing a function. A driver turns the function into a program."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from grader.model.results import Failure
from grader.platforms.endings import no_answer
from grader.platforms.program import CaseT, Trial
from grader.platforms.protocol import ANSWER, REQUEST, Command, Verb, read_answer, write_request
from grader.platforms.task import Task
from grader.sandbox import Files, Outcome

Argument = NDArray[Any] | np.generic | int
Results = Sequence[NDArray[Any]]
"""The results of one call, as flat NumPy arrays in the order of a `FunctionTask`'s `results`.

A returned value is an array of one element.

Example:
    results: Results = [np.array([25])]
    assert results[0].item() == 25
"""


class FunctionTask(Task[CaseT]):
    """A `Task` in which students write a function. It says how to call and judge that function.

    Parameters:
        function, parameters: The function's name, and the names of its parameters.
        results: The type of each result by its position. Returned values follow the parameters.
        arguments(case), judge_results(results, case), timed_case(trial): You must define these.

    Example:
        class CountPrimes(FunctionTask):  # and the three methods
            function, parameters, results = "count_primes", ("n",), {1: "int64"}
    """

    function: str
    parameters: Sequence[str]
    results: Mapping[int, DTypeLike]
    """The types of what is judged, by position. Returned values follow the parameters."""
    result_in_words = "result"
    takes_names = False
    """A Python function may take just the parameters that it names, and return the outputs."""
    on_device = False
    """A CUDA function is given pointers to device memory."""

    @abstractmethod
    def arguments(self, case: CaseT) -> Sequence[Argument]: ...

    @abstractmethod
    def judge_results(self, results: Results, case: CaseT) -> Failure | None: ...

    def agree(self, results: Results, reference: Results, case: CaseT) -> bool:
        """Whether the reference's results show these to be right, which spares judging them."""
        return False

    def warm_up_case(self, trial: Trial) -> CaseT:
        """Return the case for an untimed first call, which starts threads and loads code."""
        return self.timed_case(trial.warm_up)

    def may_refuse(self, case: CaseT, printed: str) -> bool:
        """Whether a call that printed this needs no answer."""
        return False

    def commands(self, case: CaseT, verb: Verb = Verb.CALL) -> list[Command]:
        """Set the arguments, make one call, and send the results."""
        commands = [Command(Verb.WORKERS, self.workers(case))]
        for slot, argument in enumerate(self.arguments(case)):
            commands += setting(slot, argument)
        commands += [*self.moving(Verb.UPLOAD), self.call(verb), *self.moving(Verb.DOWNLOAD)]
        return commands + [Command(Verb.SEND, slot) for slot in self.results]

    def call(self, verb: Verb = Verb.CALL) -> Command:
        count = len(self.parameters)
        returned = [np.dtype(each).char for slot, each in self.results.items() if slot >= count]
        return Command(verb, count, "".join(returned).encode(), *returned[:1])

    def moving(self, verb: Verb) -> list[Command]:
        """Return commands to copy arrays to or from the GPU. Only CUDA's drivers act on them."""
        slots = range(len(self.parameters))
        moved = slots if verb == Verb.UPLOAD else [at for at in slots if at in self.results]
        return [Command(verb, slot, bytes([self.on_device])) for slot in moved]

    def has_data(self, case: CaseT) -> bool:
        return any(isinstance(each, np.ndarray) for each in self.arguments(case))

    def data_bytes(self, case: CaseT) -> int:
        return sum(each.nbytes for each in self.arguments(case) if isinstance(each, np.ndarray))

    def command_line(self, case: CaseT) -> Sequence[str]:
        return ()

    def input_files(self, case: CaseT) -> Files:
        return {REQUEST: write_request(self.commands(case))}

    def output_files(self, case: CaseT) -> Sequence[str]:
        return [ANSWER]

    def judge_output(self, outcome: Outcome, case: CaseT) -> Failure | None:
        parts = read_answer(outcome.files.get(ANSWER, b""), len(self.results))
        if parts is None or (results := self.read_results(parts)) is None:
            return no_answer(outcome, self.result_in_words)
        return self.judge_results(results, case)

    def read_results(self, parts: Sequence[bytes]) -> Results | None:
        results = []
        for (slot, element), part in zip(self.results.items(), parts, strict=True):
            results.append(np.frombuffer(part, element, len(part) // np.dtype(element).itemsize))
            if slot >= len(self.parameters) and len(results[-1]) != 1:
                return None
        return results


def setting(slot: int, argument: Argument) -> list[Command]:
    values = np.asarray(argument)
    if not isinstance(argument, np.ndarray):
        return [Command(Verb.NUMBER, slot, values.tobytes(), values.dtype.char)]
    return [
        allocating(slot, values),
        Command(Verb.PATCH, slot, values.tobytes(), values.dtype.char),
    ]


def allocating(slot: int, values: NDArray[Any]) -> Command:
    layout = np.array([values.nbytes, *values.shape], np.int64)
    return Command(Verb.ALLOCATE, slot, layout.tobytes(), values.dtype.char)
