"""Finding out whether a program in the sandbox can use a GPU."""

import json
from dataclasses import dataclass, replace
from importlib import resources

from grader.sandbox.backend import Spec
from grader.sandbox.jobs import Job, Outcome
from grader.sandbox.session import Sandbox
from grader.util.errors import MachineError


@dataclass(frozen=True)
class Card:
    major: int
    minor: int
    sms: int
    name: str
    uuid: str
    peak_bandwidth: float
    """The peak bandwidth, in bytes a second."""
    driver: int
    """The major version of the newest CUDA that its driver runs."""

    @property
    def capability(self) -> tuple[int, int]:
        return self.major, self.minor

    @property
    def architecture(self) -> str:
        return f"sm_{self.major}{self.minor}"


@dataclass(frozen=True)
class NoGpu:
    why: str
    remedy: str | None = None
    """What to do about a card that is present but unusable."""


def find_gpu(spec: Spec) -> Card | NoGpu:
    try:
        outcome = probe(replace(spec, gpu=True), "gpu_probe.py")
    except MachineError as refusal:
        with Sandbox(replace(spec, gpu=False)):  # raises if the GPU was not to blame
            return NoGpu(str(refusal))
    if not outcome.ok:
        return NoGpu(outcome.stderr.strip() or f"the driver failed ({outcome.ending})")
    return Card(**json.loads(outcome.stdout))


def probe(spec: Spec, script: str) -> Outcome:
    """Runs a script of this package in a sandbox of its own."""
    files = {script: resources.files(__package__).joinpath(script).read_bytes()}
    with Sandbox(spec) as sandbox:
        return sandbox.run(Job(["python3", "-I", "-S", script], spec.ceiling, files))
