"""A hand-in that is a function, in any language and on any platform, and the timing of one call.

Its arrays are written into the frozen process just before the clock starts, and read out of it just
after the clock has stopped. So no code of the student's sees the input, or finishes, off the clock.
"""

import struct
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from grader.model.results import Failure
from grader.platforms import endings
from grader.platforms.bench import Bench
from grader.platforms.function_task import FunctionTask, allocating, setting
from grader.platforms.program import CaseT, Program, Timed, Trial
from grader.platforms.protocol import ANSWER, Command, Verb, read_answer
from grader.sandbox import Binding, Ending, Outcome

ANSWERING = (Verb.WATCH, Verb.SEND, Verb.LOCATE, Verb.CHECKSUM)
PLACE = struct.Struct("qQ")
"""A process and an address."""
LOST_ARRAYS = Failure(
    reason="crashed", message="Its arrays are no longer where its driver put them."
)


@dataclass(frozen=True)
class Request:
    commands: Sequence[Command]
    workers: int
    extra_time: float
    bind: Binding = None
    collect: Sequence[str] = ()


class Reply(NamedTuple):
    outcome: Outcome
    parts: list[bytes]


@dataclass(frozen=True)
class Function(Program[CaseT]):
    task: FunctionTask[CaseT]

    @abstractmethod
    def send(self, bench: Bench, request: Request) -> Outcome | Failure:
        """Send the request to a driver that stays alive between calls."""

    def request(self, case: CaseT, verb: Verb = Verb.CALL) -> Request:
        task = self.task
        return Request(task.commands(case, verb), task.workers(case), task.extra_time(case))

    def ask(self, bench: Bench, request: Request) -> Reply | Failure:
        if isinstance(outcome := self.send(bench, request), Failure):
            return outcome
        if failure := self.stopped(outcome):
            return failure
        count = sum(command.verb in ANSWERING for command in request.commands)
        parts = read_answer(outcome.files[ANSWER], count) if ANSWER in outcome.files else None
        if parts is None:
            return endings.no_answer(outcome, self.task.result_in_words)
        return Reply(outcome, parts)

    def binding(self, bench: Bench) -> Binding:
        return None

    def time(self, bench: Bench, trial: Trial) -> Timed | Failure:
        """Time one call. `settle` judges its results afterwards."""
        task, case = self.task, self.task.timed_case(trial)
        arguments = dict(enumerate(task.arguments(case)))
        arrays = {slot: each for slot, each in arguments.items() if isinstance(each, np.ndarray)}
        numbers = [c for at in arguments if at not in arrays for c in setting(at, arguments[at])]
        outputs = [slot for slot in task.results if slot in arrays]
        reading = [Command(Verb.LOCATE if at in arrays else Verb.SEND, at) for at in task.results]

        def ask(*commands: Command, bind: Binding = None) -> Reply | Failure:
            return self.ask(bench, Request(commands, trial.cores, task.extra_time(case), bind))

        allocated = ask(
            Command(Verb.WORKERS, trial.cores),
            *(allocating(slot, values) for slot, values in arrays.items()),
            *(Command(Verb.LOCATE, slot) for slot in arrays),
        )
        if isinstance(allocated, Failure):
            return allocated
        for values, places in zip(arrays.values(), allocated.parts, strict=True):
            if not bench.sandbox.poke(_places(allocated, places), values.tobytes()):
                return LOST_ARRAYS

        # A GPU's memory cannot be reached from outside, so there the copies are steps of their own.
        steps = [[*numbers, task.call(), *reading]]
        if self.works_on_device:
            steps = [task.moving(Verb.UPLOAD), [*numbers, task.call()]]
            steps += [[*task.moving(Verb.DOWNLOAD), *reading]]
        replies = []
        for commands in steps:
            if isinstance(reply := ask(*commands, bind=self.binding(bench)), Failure):
                return reply
            replies.append(reply)

        parts = dict(zip(task.results, replies[-1].parts, strict=True))
        for slot in outputs:
            pid, address = next(iter(_places(replies[-1], parts[slot])), (0, 0))
            parts[slot] = bench.sandbox.peek(pid, [address], arrays[slot].nbytes)
        if (results := task.read_results(list(parts.values()))) is None:
            return endings.no_answer(replies[-1].outcome, task.result_in_words)
        seconds = [reply.outcome.seconds for reply in replies]
        call = seconds.pop(len(seconds) // 2)
        return Timed(call, unseen=sum(seconds), results=results)

    @property
    def works_on_device(self) -> bool:
        return False

    def settle(self, trial: Trial, timed: Timed, reference: Timed | None = None) -> Failure | None:
        if timed.results is None:
            return None
        case = self.task.timed_case(trial)
        if (
            reference
            and reference.results
            and self.task.agree(timed.results, reference.results, case)
        ):
            return None
        if failure := self.task.judge_results(timed.results, case):
            return failure.model_copy(
                update={"message": f"On {case.describe()}: {failure.message}"}
            )
        return None

    def bytes_moved(self, size: int) -> int | None:
        return self.task.bytes_moved(size)


def _places(reply: Reply, part: bytes) -> list[tuple[int, int]]:
    """Return the process and the address of an array, for each rank."""
    if reply.outcome.ending != Ending.PAUSED or len(part) % PLACE.size:
        return []
    return list(PLACE.iter_unpack(part))
