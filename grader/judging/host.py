"""The machine that a plan is carried out on, as far as it has been looked at."""

import os
import sys
from dataclasses import dataclass

from grader.sandbox.gpu import Card, NoGpu
from grader.sandbox.toolkit import Toolkit
from grader.util.errors import MachineError


@dataclass(frozen=True)
class Host:
    cores: tuple[int, ...] = ()
    gpu: Card | NoGpu | None = None
    """This is None if the assignment needs no GPU, or if none has been looked for yet."""
    toolkit: Toolkit | None = None
    versions: tuple[str, ...] = ()
    """The versions of the sandbox's tools."""
    allocation: str | None = None
    """The resources that Slurm was asked for, if this is a cluster job."""

    @property
    def card(self) -> Card | None:
        return self.gpu if isinstance(self.gpu, Card) else None

    @property
    def no_gpu(self) -> str | None:
        return f"no GPU here: {self.gpu.why}" if isinstance(self.gpu, NoGpu) else None


def usable_cores() -> tuple[int, ...]:
    if sys.platform != "linux":
        raise MachineError("The grader runs on Linux only, which includes WSL 2.")
    return tuple(sorted(os.sched_getaffinity(0)))
