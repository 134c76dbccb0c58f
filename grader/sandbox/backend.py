"""What each kind of sandbox provides: a way to start the agent and a pipe to it."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Protocol, TypeVar

from grader.model.course import Limits, SandboxSettings
from grader.sandbox.toolkit import Toolkit

# Each module comes after those that it imports.
AGENT_MODULES = (
    *("wire", "binding", "seccomp", "notified", "loopback", "confine"),
    *("scratch", "family", "clock", "deadline", "supervised", "agent"),
)
# The kernel's hard limits lie above the agent's, so that the agent can name what was exceeded.
SPARE_PROCESSES = 16
SPARE_BYTES = 16 << 20
# Not /tmp, where a toolchain may be mounted.
SCRATCH = ("/scratch", "/dev/shm")
# systemd sets these ids aside for transient users, so they own no lasting files.
TRANSIENT_USERS = range(61184, 65520)
SECONDS_PER_TRY = 1

T = TypeVar("T")


@dataclass(frozen=True)
class Spec:
    """One sandbox to start."""

    settings: SandboxSettings
    ceiling: Limits
    """The highest limits that any job in this sandbox may have."""
    cores: tuple[int, ...]
    gpu: bool = False
    private: tuple[Path, ...] = ()
    """Paths that must stay hidden even if they lie inside a toolchain's folder."""
    toolkit: Toolkit | None = None
    """The CUDA toolkit. The default is the first one that is found."""
    network_namespace: bool = True
    """If this is False, the agent blocks the network by itself."""

    @property
    def hard_processes(self) -> int:
        return self.ceiling.processes + SPARE_PROCESSES

    @property
    def hard_disk_bytes(self) -> int:
        return self.ceiling.disk_bytes + SPARE_BYTES


class Channel(Protocol):
    """The standard input and output of a started agent."""

    def write(self, data: bytes) -> None: ...

    def read(self, most_bytes: int, seconds: float) -> bytes:
        """Read some bytes, or raise TimeoutError. The result is empty at the end of the stream."""

    def close(self) -> str:
        """End the sandbox with all in it, and return the agent's standard error."""


def patiently(attempt: Callable[[], T], seconds: float) -> T:
    """Retry a call that times out after SECONDS_PER_TRY, so that a pause costs only one try."""
    for _ in range(int(seconds / SECONDS_PER_TRY)):
        with suppress(TimeoutError):
            return attempt()
    return attempt()


def agent_command(
    python: str,
    spec: Spec,
    *,
    user: int | None = None,
    limit_processes: bool = False,
    scratch: Sequence[str] = SCRATCH,
    host_scratch: str | None = None,
) -> list[str]:
    folder = resources.files("grader.sandbox.inside")
    sources = {"grader.sandbox.inside": ""} | {
        f"grader.sandbox.inside.{name}": (folder / f"{name}.py").read_text()
        for name in AGENT_MODULES
    }
    settings = {
        "cores": spec.cores,
        "user": user,
        "processes": spec.hard_processes if limit_processes else None,
        "file_bytes": spec.hard_disk_bytes,
        "scratch": [host_scratch] if host_scratch else scratch,
        "isolated": host_scratch is None,
        "gpu": spec.gpu,
        "private_loopback": not spec.network_namespace,
    }
    boot = (folder / "boot.py").read_text()
    return [python, "-I", "-S", "-c", boot, json.dumps(sources), json.dumps(settings)]
