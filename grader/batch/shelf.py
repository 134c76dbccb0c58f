"""Built programs wait on disk between their checks and their timing, so that memory stays level."""

import os
import pickle
import tempfile
from contextlib import suppress
from typing import Any

from grader.platforms.program import Program

MOST_BYTES = 1 << 30

Programs = dict[str, Program[Any]]


class Shelf:
    """What cannot be kept is left out, and the timer then builds it again."""

    def __init__(self) -> None:
        # It has no name, so nobody can tamper with it, and a killed grader leaves nothing behind.
        self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
        self._places: dict[str, tuple[int, int]] = {}

    def put(self, student: str, programs: Programs) -> None:
        with suppress(OSError, pickle.PicklingError, TypeError, AttributeError):
            content, start = pickle.dumps(programs), self._file.tell()
            if start + len(content) <= MOST_BYTES and self._file.write(content) == len(content):
                self._places[student] = len(content), start

    def take(self, student: str) -> Programs:
        place = self._places.pop(student, None)
        return pickle.loads(os.pread(self._file.fileno(), *place)) if place else {}

    def close(self) -> None:
        self._file.close()
