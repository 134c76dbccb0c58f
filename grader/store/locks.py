"""The two locks of a run. Whoever needs both takes the grader's first.

Every command holds the run's lock, but only while it reads or changes the files. The one command
that grades holds the grader's lock until it ends, and the run's for each result that it stores.
"""

import errno
import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from grader.store.access import Access
from grader.store.files import writing_to
from grader.util.errors import UsageError
from grader.util.locking import LockWait

RUN_LOCK, GRADER_LOCK = ".lock", ".grading"
BUSY = "Another command is using {}. Waiting for it."


@contextmanager
def sole_grader(run: Path) -> Iterator[None]:
    notice = f"Another grader is writing to {run}. Waiting for it to end."
    with _held(run, GRADER_LOCK, LockWait(notice, silent_seconds=0)):
        yield


@contextmanager
def locked_for_writing(run: Path) -> Iterator[bool]:
    """Hold the run's lock for writing. Yield False if the file system has no locks."""
    with _held(run, RUN_LOCK, LockWait(BUSY.format(run))) as is_held:
        yield is_held


@contextmanager
def locked_for_reading(run: Path) -> Iterator[None]:
    """Hold the run's lock for reading, which needs no permission to write."""
    with ExitStack() as stack:
        with suppress(OSError):
            lock = stack.enter_context(open(run / RUN_LOCK, "rb"))
            _acquired(run, lock.fileno(), LockWait(BUSY.format(run)), shared=True)
        yield


def is_being_graded(run: Path) -> bool:
    with suppress(OSError), open(run / GRADER_LOCK, "rb") as lock:
        return not LockWait(most_seconds=-1).acquire(lock.fileno(), shared=True)
    return False


def can_lock_alone(run: Path) -> bool:
    return os.access(run / RUN_LOCK, os.W_OK)


@contextmanager
def _held(run: Path, name: str, wait: LockWait) -> Iterator[bool]:
    if run.exists() and not run.is_dir():
        raise UsageError(f"{run} is a file, and the run needs a folder.")
    with ExitStack() as stack:
        with writing_to(run):
            run.mkdir(mode=0o700, parents=True, exist_ok=True)
            stack.callback(os.close, lock := os.open(run / name, os.O_RDWR | os.O_CREAT, 0o600))
            Access.of(run).apply(run / name)
            is_held = _acquired(run, lock, wait)
        yield is_held


def _acquired(run: Path, lock: int, wait: LockWait, shared: bool = False) -> bool:
    try:
        return wait.acquire(lock, shared)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        _warn_once(run)
        return False


@cache
def _warn_once(run: Path) -> None:
    logging.getLogger(__name__).warning(
        "%s cannot be locked. Do not run two grader commands on it at once.", run
    )
