"""Runs in the sandbox, on every rank: calls a Python function on as many as a case asks for.

The others sleep on a pipe, because a rank that waits inside MPI keeps a core busy.
"""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from typing import Any

from mpi4py import MPI

from grader.platforms.protocol import ANSWER, LENGTH, Command, Verb, read_request
from grader.platforms.python import serving
from grader.platforms.python.driver import Driver

WORLD = MPI.COMM_WORLD


class RankDriver(Driver):
    def __init__(self) -> None:
        sizes = range(1, WORLD.size + 1)
        self._teams = {size: WORLD.Split(int(WORLD.rank < size)) for size in sizes}
        super().__init__()

    def serve(self) -> None:
        for request in _requests():
            with serving.reporting_errors(fatal=True):
                answer = self.answer(request)
                self._ours.Barrier()
                if WORLD.rank == 0:
                    (serving.WORK / ANSWER).write_bytes(answer)

    def set_workers(self, count: int) -> None:
        self._ours, self._theirs = self._teams[count], self._teams[count].Dup()

    def added_arguments(self) -> list[Any]:
        return [self._theirs]

    def places(self, own: list[int]) -> list[list[int]]:
        return self._ours.gather(own) or []

    def keeps_results(self) -> bool:
        return WORLD.rank == 0

    def watch(self, command: Command) -> bytes:
        """watch.c writes a report of its own."""
        watcher = ctypes.CDLL(None)
        watcher.pargrade_start()
        self.call(command)
        watcher.pargrade_report()
        return b""


def _requests() -> Iterator[bytes]:
    """Yield the requests that involve this rank. One without a rank count keeps the last count."""
    pipes = [serving.WORK / f"rank{rank}.fifo" for rank in range(WORLD.size)]
    os.mkfifo(pipes[WORLD.rank])
    with open(os.open(pipes[WORLD.rank], os.O_RDWR), "rb") as own_pipe:
        WORLD.Barrier()
        while WORLD.rank:
            yield own_pipe.read(*LENGTH.unpack(own_pipe.read(LENGTH.size)))
        ranks = 1
        for request in serving.requests():
            first = next(read_request(request))
            ranks = first.slot if first.verb == Verb.WORKERS else ranks
            for pipe in pipes[1:ranks]:
                pipe.write_bytes(LENGTH.pack(len(request)) + request)
            yield request


if __name__ == "__main__":
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)  # as on the terminal that only Open MPI gives
    RankDriver().serve()
