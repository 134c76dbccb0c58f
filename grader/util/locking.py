"""Waiting for a lock on an open file. Closing the file releases it, and so does a kill."""

import fcntl
import logging
import math
import time
from contextlib import suppress
from dataclasses import dataclass, field

POLL_SECONDS = 0.02

log = logging.getLogger(__name__)


@dataclass
class LockWait:
    """One wait, which may cover several locks."""

    notice: str = ""
    """Logged once, after `silent_seconds`."""
    silent_seconds: float = 3
    most_seconds: float = math.inf
    started: float = field(default_factory=time.monotonic)

    def acquire(self, descriptor: int, shared: bool = False) -> bool:
        """Wait for the lock, and return False if the wait was given up."""
        kind = fcntl.LOCK_SH if shared else fcntl.LOCK_EX
        while True:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
                return True
            waited = time.monotonic() - self.started
            if waited > self.most_seconds:
                return False
            if self.notice and waited >= self.silent_seconds:
                log.warning(self.notice)
                self.notice = ""
            time.sleep(POLL_SECONDS)
