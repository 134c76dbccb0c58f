"""Which course files a user has named as their own.

A course's assignments run outside the sandbox. Without this, a TA who ran any command in a
student's folder would run whatever that student had put beside a grader.toml.
"""

import hashlib
import os
import sys
from contextlib import suppress
from pathlib import Path

from grader.util.caching import cache_folder
from grader.util.errors import UsageError


def trust(course_file: Path) -> None:
    with suppress(OSError):
        _sign_of(course_file).parent.mkdir(parents=True, exist_ok=True)
        _sign_of(course_file).touch()


def require_trust(course_file: Path) -> None:
    """A course's CI starts on a fresh machine each time, so only a person is asked."""
    if sys.stdin and sys.stdin.isatty() and not _sign_of(course_file).exists():
        raise UsageError(
            f"{course_file} has assignments of its own, whose code would run with your rights. If "
            f"it is your course's and no student's, add `--config {course_file}` this once."
        )


def _sign_of(course_file: Path) -> Path:
    return (
        cache_folder() / "trusted" / hashlib.sha256(os.fsencode(course_file.resolve())).hexdigest()
    )
