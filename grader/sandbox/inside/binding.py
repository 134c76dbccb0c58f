"""A core for each thread of a timed program.

Left to itself, the scheduler often wakes two threads on one core and takes milliseconds to part
them. Programs may not choose their cores, so the agent keeps one thread that still can.
"""

import contextlib
import os
import threading
from queue import SimpleQueue


class Binder:
    """Binds threads to cores. Create it before the system calls are filtered."""

    def __init__(self, cores: list[int]) -> None:
        self._cores = cores
        self._orders: SimpleQueue[dict[int, list[int]]] = SimpleQueue()
        self._done: SimpleQueue[None] = SimpleQueue()
        threading.Thread(target=self._serve, daemon=True).start()

    def bind(self, threads: list[int]) -> None:
        if len(threads) > len(self._cores):
            self.release(threads)
        else:
            self._apply({each: [core] for each, core in zip(threads, self._cores, strict=False)})

    def release(self, threads: list[int]) -> None:
        self._apply(dict.fromkeys(threads, self._cores))

    def _apply(self, order: dict[int, list[int]]) -> None:
        self._orders.put(order)
        self._done.get()

    def _serve(self) -> None:
        while True:
            for thread, cores in self._orders.get().items():
                with contextlib.suppress(OSError):
                    os.sched_setaffinity(thread, cores)
            self._done.put(None)
