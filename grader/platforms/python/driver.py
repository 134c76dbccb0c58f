"""Runs in the sandbox: carries out the protocol's commands. Each platform adds its own part."""

import operator
import os
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from grader.platforms.protocol import ANSWER, Command, Verb, read_request, write_answer
from grader.platforms.python import serving


class Driver(ABC):
    def __init__(self) -> None:
        self.loaded = serving.load()
        self.slots: dict[int, Any] = {}

    def serve(self) -> None:
        for request in serving.requests():
            with serving.reporting_errors():
                (serving.WORK / ANSWER).write_bytes(self.answer(request))

    def answer(self, request: bytes) -> bytes:
        parts = map(self._carry_out, read_request(request))
        return write_answer([part for part in parts if part is not None])

    def call(self, command: Command) -> None:
        function, taken, outputs = self.loaded
        arguments = [*(self.slots[slot] for slot in range(command.slot)), *self.added_arguments()]
        returned = function(*(arguments[at] for at in taken))
        if not self.keeps_results():
            return
        elements = str(command.payload, "ascii")
        values = _unpacked(returned, len(outputs) + len(elements))
        for slot in outputs:
            self.slots[slot] = self.as_output(values.pop(0), self.slots[slot])
        self.slots.update(enumerate(map(_converted, values, elements), command.slot))

    def added_arguments(self) -> list[Any]:
        return []

    def as_output(self, value: Any, room: Any) -> Any:
        """A returned array, as the parameter that it stands for would hold it."""
        return np.ascontiguousarray(value, room.dtype).reshape(room.shape)

    def upload(self, slot: int) -> None:
        return

    def download(self, slot: int) -> None:
        return

    def places(self, own: list[int]) -> list[list[int]]:
        """Gather the arrays' places from all processes, given this process's own."""
        return [own]

    def set_workers(self, count: int) -> None:
        return

    def keeps_results(self) -> bool:
        """Whether this process's results count. If not, they are never looked at."""
        return True

    @abstractmethod
    def watch(self, command: Command) -> bytes: ...

    def _carry_out(self, command: Command) -> bytes | None:
        verb, slot, payload, element = command
        match verb:
            case Verb.WORKERS:
                self.set_workers(slot)
            case Verb.LOAD:
                self.loaded = serving.load_instead(str(payload, "utf-8"))
            case Verb.NUMBER:
                self.slots[slot] = np.frombuffer(payload, element).item()
            case Verb.ALLOCATE:
                self.slots[slot] = np.empty(np.frombuffer(payload, np.int64)[1:], element)
            case Verb.UPLOAD:
                self.upload(slot)
            case Verb.DOWNLOAD:
                self.download(slot)
            case Verb.TILE:
                self.slots.pop(slot, None)  # so that the two are never held at once
                self.slots[slot] = _tiled(payload, element)
            case Verb.PATCH:
                first = np.frombuffer(payload, element)
                self.slots[slot].reshape(-1)[: len(first)] = first
            case Verb.CALL:
                self.call(command)
            case Verb.WATCH:
                return self.watch(command)
            case Verb.SEND if self.keeps_results():
                return bytes(self.slots[slot].tobytes())
            case Verb.LOCATE:
                return np.array(self.places([os.getpid(), self.slots[slot].ctypes.data])).tobytes()
            case Verb.CHECKSUM:
                weights = np.frombuffer(payload, np.uint64)
                blocks = self.slots[slot].reshape(-1, len(weights))
                return np.array([block.astype(np.uint64) @ weights for block in blocks]).tobytes()
        return None


def _tiled(payload: bytes | memoryview, element: str) -> NDArray[Any]:
    size, window = np.frombuffer(payload, np.int64, 2)
    starts = np.frombuffer(payload, np.int64, -(-size // window), 16)
    pool = np.frombuffer(payload, element, -1, 16 + starts.nbytes)
    return np.concatenate([pool[start : start + window] for start in starts])[:size]


def _unpacked(returned: Any, count: int) -> list[Any]:
    values = list(returned) if count > 1 else [returned] * count
    if len(values) != count or (count and returned is None):
        raise ValueError(f"expected {count} returned values, got {len(values) * (count > 1)}")
    return values


def _converted(value: Any, element: str) -> NDArray[Any]:
    if np.dtype(element).kind == "f":
        return np.array([float(value)], element)
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return np.array([operator.index(whole)], element)
