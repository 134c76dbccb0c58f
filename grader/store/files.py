"""Writing so that a kill, a full disk or a second grader leaves no half-written file."""

import os
import secrets
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import takewhile
from pathlib import Path

from grader.store.access import Access
from grader.util.errors import MachineError

DRAFTS = ".draft-*"


def write_atomically(
    path: Path,
    text: str | bytes,
    mode: int = 0o666,
    durable: bool = True,
    access: Access | None = None,
) -> None:
    """A file that already says this is left alone. `access` takes the place of `mode`."""
    if isinstance(text, str):
        text = (text if text.endswith("\n") or not text else f"{text}\n").encode()
    with suppress(OSError):
        if path.read_bytes() == text:
            if access:
                access.apply(path)
            return
    draft = _draft_beside(path)
    with writing_to(path):
        try:
            _write(draft, text, mode, durable, access)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_folder(path: Path, files: Mapping[str, bytes], access: Access) -> None:
    """Write a folder whole or not at all.

    It is named by its content, so a filled one is left alone.
    """
    if any(path.glob("*")):
        return
    draft = _draft_beside(path)
    with writing_to(path):
        try:
            make_folder(draft, access)
            for name, content in files.items():
                _write(draft / name, content, 0o666, True, access)
            draft.rename(path)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def make_folder(path: Path, access: Access | None) -> None:
    for folder in reversed(list(takewhile(lambda each: not each.is_dir(), (path, *path.parents)))):
        folder.mkdir(mode=0o700 if access else 0o777, exist_ok=True)
        if access:
            access.apply(folder)


def remove_drafts(folder: Path, but_in: Path) -> None:
    """Remove the temporary files that a killed writer has left."""
    with writing_to(folder):
        for draft in set(folder.rglob(DRAFTS)) - set(but_in.rglob(DRAFTS)):
            shutil.rmtree(draft) if draft.is_dir() else draft.unlink()


def _draft_beside(path: Path) -> Path:
    return path.with_name(DRAFTS.replace("*", secrets.token_hex(8)))


def _write(path: Path, content: bytes, mode: int, durable: bool, access: Access | None) -> None:
    make_folder(path.parent, access)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    with open(os.open(path, flags, 0o600 if access else mode), "wb") as file:
        if access:
            access.apply(path)
        file.write(content)
        file.flush()
        if durable:
            os.fsync(file.fileno())


@contextmanager
def writing_to(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MachineError(f"Cannot write {path}: {error.strerror}") from error
