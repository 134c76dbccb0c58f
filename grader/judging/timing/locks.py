"""Keeping graders on one machine out of each other's way.

Checking shares one lock, and timing holds it alone. It covers the whole machine, because programs
on other cores still take cache, memory bandwidth and hyperthreads that a virtual machine hides.
"""

import contextlib
import logging
import os
from collections.abc import Iterator
from pathlib import Path

from grader.model.course import Timing
from grader.util.errors import MachineError
from grader.util.locking import LockWait

WAITING = "Waiting for another grader on this machine, so as not to disturb timing."

log = logging.getLogger(__name__)
# These lock folders timed out once, so later hand-ins do not wait for them again.
_stuck: set[Path] = set()


@contextlib.contextmanager
def claim_machine(timing: Timing, *, alone: bool) -> Iterator[None]:
    """Lock the machine, shared or alone. After `wait_seconds`, go on without the lock.

    The other grader's load then shows in the result.
    """
    wait = LockWait(
        WAITING, most_seconds=0 if timing.lock_folder in _stuck else timing.wait_seconds
    )
    with _opened(timing.lock_folder, "machine") as lock:
        # A waiter holds the turnstile lock, so that a stream of checks cannot starve timing.
        with _opened(timing.lock_folder, "turnstile") as turnstile:
            acquired = [wait.acquire(turnstile), wait.acquire(lock, shared=not alone)]
        if all(acquired):
            _stuck.discard(timing.lock_folder)
        elif timing.lock_folder not in _stuck:
            _stuck.add(timing.lock_folder)
            log.warning("The other grader seems stuck. Going on without waiting for it.")
        yield


@contextlib.contextmanager
def _opened(folder: Path, name: str) -> Iterator[int]:
    """Open a lock file read-only. That is enough for flock, so any user can lock it."""
    path, flags = folder / name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    try:
        with contextlib.suppress(FileExistsError):
            folder.mkdir()
            folder.chmod(0o1777)
        try:
            descriptor = os.open(path, flags | os.O_CREAT | os.O_EXCL)
            os.fchmod(descriptor, 0o444)
        except FileExistsError:
            descriptor = os.open(path, flags)
    except OSError as error:
        raise MachineError(
            f"Cannot open the lock {path}: {error.strerror}. Set timing.lock_folder to a local "
            "folder that all graders on this machine can write to."
        ) from error
    try:
        yield descriptor
    finally:
        os.close(descriptor)
