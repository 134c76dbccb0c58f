"""What a sandbox is asked to run, and what comes back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from grader.model.course import Limits

Files = Mapping[str, bytes]
"""A mapping from the relative path of each file to its contents.

Example:
    files: Files = {"main.c": b"int main() {}", "doc/README.md": b"Run make."}
"""
Binding = Literal["threads", "children", "grandchildren"] | None


@dataclass(frozen=True)
class Job:
    """A command in an otherwise empty folder. Nothing of it remains for the next job."""

    argv: Sequence[str]
    limits: Limits
    files: Files = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    collect: Sequence[str] = ()
    """Patterns of the new files to bring back."""
    pauses: bool = False
    """The program may write a byte to `paused.fifo`, and wait for one on `go.fifo`."""
    bind: Binding = None
    """Whether the threads, children or grandchildren each get their own core on resuming."""
    grace: float = 0.0
    """Up to this many seconds do not count while the job's folder holds a file `compiling.*`."""
    own_programs_seconds: float | None = None
    """For a build: how long the programs that it has built may run, before they are killed."""


class Ending(StrEnum):
    """Why a job ended, which its exit status cannot tell."""

    EXITED = "exited"
    PAUSED = "paused"
    TIMEOUT = "timeout"
    READS_INPUT = "reads_input"
    OUT_OF_MEMORY = "out_of_memory"
    OUTPUT_LIMIT = "output_limit"
    PROCESS_LIMIT = "process_limit"
    DISK_LIMIT = "disk_limit"


@dataclass(frozen=True)
class Outcome:
    """The result of one job in the sandbox, which a task's `judge_output` is given.

    Parameters:
        ending, status, seconds: Why the job ended, its exit status, and how long it took.
        stdout, stderr, files: What it printed, and the files that were collected from it.
        ok, printed: These properties say whether it ended well, and join both output streams.

    Example:
        def says_done(outcome):
            return outcome.ok and "done" in outcome.stdout
    """

    ending: Ending
    status: int
    """The exit status, or minus the number of the signal that ended the program."""
    seconds: float
    stdout: str
    stderr: str
    files: Files
    limits: Limits
    spawned: bool = False
    """A thread or process was started meanwhile."""
    counted: float = 0.0
    """`seconds`, less pauses and the time in which others had its cores."""
    excused: float = 0.0
    """The part of `counted` that was grace."""
    paused_seconds: float = 0.0
    """For how long the whole sandbox stood still, if that was long enough to matter."""
    unconfirmed: bool = False
    """It failed across a pause, or ran out of time without having used that much CPU time."""
    read_input: bool = False
    incidents: Sequence[str] = ()
    """What it tried that did not end it: `network_access`, `left_running`, `ran_own_programs`."""

    @property
    def ok(self) -> bool:
        return self.ending in (Ending.EXITED, Ending.PAUSED) and self.status == 0

    @property
    def printed(self) -> str:
        return "\n".join(text.strip("\n") for text in (self.stdout, self.stderr) if text.strip())
