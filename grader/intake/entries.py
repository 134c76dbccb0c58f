"""What folders and archives are made of, and the error for a hand-in that cannot be read."""

from collections.abc import Callable
from dataclasses import dataclass

from grader.model.results import Failure

# Folders and clutter are never read, but even passing over them takes time.
ENTRIES_PER_FILE = 10


class HandInError(Exception):
    """The hand-in cannot be read. This is the student's result, not a fault."""

    def __init__(self, message: str, reason: str = "bad_archive") -> None:
        super().__init__(message)
        self.failure = Failure(reason=reason, message=message)


@dataclass(frozen=True)
class Entry:
    """A file, link or folder. It is a folder if it has neither `read` nor `target`."""

    name: str
    size: int = 0
    read: Callable[[], bytes] | None = None
    target: str | None = None
    """A link's destination, relative to the top folder. It is empty for a device."""


def too_large(what: str) -> HandInError:
    return HandInError(f"The hand-in holds more than {what}.", "too_large")
