"""What the grader and a function's driver say to each other. A copy runs in the sandbox.

A driver keeps a numbered slot for each of the function's parameters, and after those one for each
returned value. The request file holds commands, and the answer file a part for each command that
has one. So a driver knows no signature, and never the right answer.
"""

import struct
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import NamedTuple

import numpy as np

REQUEST, ANSWER = "request.bin", "answer.bin"
HEAD, LENGTH = struct.Struct("5Q"), struct.Struct("Q")


class Verb(IntEnum):
    """driver/driver.cpp has the same list, but for the last."""

    WORKERS = 0
    """Run on as many threads or ranks as the slot's number says."""
    NUMBER = 1
    ALLOCATE = 2
    """Make room for an array. The payload has its bytes, and then its shape."""
    TILE = 3
    """Lay an array out from windows of a pool. See `Tiled` in openmp/tiled.py."""
    PATCH = 4
    """Overwrite the array's first elements."""
    UPLOAD = 5
    """Copy the array to the GPU. A compiled function's driver does so if the payload is true."""
    CALL = 6
    """Pass the slots before this one. The payload has NumPy's letter for each returned value."""
    WATCH = 7
    """Call it under the platform's watcher, and answer with what that has seen."""
    DOWNLOAD = 8
    SEND = 9
    LOCATE = 10
    """Answer with the process and the address that hold the array, for each rank."""
    CHECKSUM = 11
    """Answer with the weighted sum of each block of the array. The payload holds the weights."""
    LOAD = 12
    """Only in Python: from now on call the function of the file that the payload names."""


class Command(NamedTuple):
    verb: Verb
    slot: int
    payload: bytes | memoryview = b""
    element: str = "B"
    """NumPy's letter for the type of the slot's elements."""


def write_request(commands: Iterable[Command]) -> bytes:
    pieces: list[bytes | memoryview] = []
    for verb, slot, payload, element in commands:
        itemsize = np.dtype(element).itemsize
        padding = bytes(-len(payload) % LENGTH.size)
        pieces += [HEAD.pack(verb, slot, ord(element), itemsize, len(payload)), payload, padding]
    return b"".join(pieces)


def read_request(request: bytes) -> Iterator[Command]:
    rest = memoryview(request)
    while rest:
        verb, slot, element, _, length = HEAD.unpack_from(rest)
        end = HEAD.size + length
        yield Command(Verb(verb), slot, rest[HEAD.size : end], chr(element))
        rest = rest[end + -end % LENGTH.size :]


def write_answer(parts: Iterable[bytes]) -> bytes:
    return b"".join(piece for part in parts for piece in (LENGTH.pack(len(part)), part))


def read_answer(answer: bytes, count: int) -> list[bytes] | None:
    """Split an answer into `count` parts, or return None. The student's code can write it too."""
    parts, at = [], 0
    for _ in range(count):
        if at + LENGTH.size > len(answer):
            return None
        start = at + LENGTH.size
        at = start + LENGTH.unpack_from(answer, at)[0]
        parts.append(answer[start:at])
    return parts if at == len(answer) else None
