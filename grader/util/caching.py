"""Where the grader keeps what it could also do without."""

import hashlib
import os
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from grader.util.locking import LockWait

DIGEST_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "pargrade")


def kept_build(inputs: Iterable[bytes], build: Callable[[], bytes]) -> bytes:
    """Return the cached build for these inputs, or else build it now."""
    path = cache_folder() / "built" / hashlib.sha256(b"\0".join(inputs)).hexdigest()[:32]
    with ExitStack() as stack:
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            # Of a batch's workers one builds, and the others wait for it.
            LockWait().acquire(stack.enter_context(path.open("ab")).fileno())
        with suppress(OSError):
            kept = path.read_bytes()
            if hashlib.sha256(kept[DIGEST_BYTES:]).digest() == kept[:DIGEST_BYTES]:
                return kept[DIGEST_BYTES:]
        built = build()
        with suppress(OSError):
            path.write_bytes(hashlib.sha256(built).digest() + built)
        return built
