"""Writing so that a kill, a full disk or a second grader leaves no half-written file."""

import errno
import fcntl
import logging
import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from grader.errors import MachineError

LOCK_NAME = ".lock"
DRAFTS = ".draft-*"

log = logging.getLogger(__name__)


def write_atomically(
    path: Path, text: str | bytes, mode: int = 0o666, durable: bool = True
) -> None:
    """A file that already says this is left alone."""
    if isinstance(text, str):
        text = (text if text.endswith("\n") or not text else f"{text}\n").encode()
    with suppress(OSError):
        if path.read_bytes() == text:
            return
    draft = _draft_beside(path)
    with _writing(path):
        try:
            _write(draft, text, mode, durable)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_folder(path: Path, files: Mapping[str, bytes]) -> None:
    """Whole or not at all. Its name stands for its content, so one that exists is left alone."""
    if path.exists():
        return
    draft = _draft_beside(path)
    with _writing(path):
        try:
            draft.mkdir(parents=True)
            for name, content in files.items():
                _write(draft / name, content, 0o666, durable=True)
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


@contextmanager
def held_alone(folder: Path, shared: str) -> Iterator[None]:
    """Waits for any other grader in the folder, and clears away a killed one's drafts.

    In the subfolder `shared`, others may be writing all the same.
    """
    with _writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
        lock = os.open(folder / LOCK_NAME, os.O_RDWR | os.O_CREAT, 0o666)
    try:
        with _writing(folder):
            if _locked(lock, folder):
                for draft in set(folder.rglob(DRAFTS)) - set((folder / shared).rglob(DRAFTS)):
                    shutil.rmtree(draft) if draft.is_dir() else draft.unlink()
        yield
    finally:
        os.close(lock)


def _draft_beside(path: Path) -> Path:
    return path.with_name(DRAFTS.replace("*", secrets.token_hex(8)))


def _write(path: Path, content: bytes, mode: int, durable: bool) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
        file.write(content)
        file.flush()
        if durable:
            os.fsync(file.fileno())


def _locked(lock: int, folder: Path) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        log.warning("Another grader is writing to %s. Waiting for it to end.", folder)
        fcntl.flock(lock, fcntl.LOCK_EX)
    except OSError as error:
        if error.errno not in (errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP):
            raise
        log.warning("%s cannot be locked. Start no second grader on it.", folder)
        return False
    return True


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(f"Cannot write {path}: {error.strerror}") from error
