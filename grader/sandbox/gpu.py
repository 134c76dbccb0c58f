"""Finding out whether a program in the sandbox can use a GPU."""

import json
from dataclasses import dataclass, replace
from importlib import resources

from grader.errors import MachineError
from grader.sandbox.backend import Spec
from grader.sandbox.jobs import Job
from grader.sandbox.session import Sandbox


@dataclass(frozen=True)
class Gpu:
    major: int
    minor: int
    sms: int
    name: str
    uuid: str
    peak_bandwidth: float
    """In bytes a second."""

    @property
    def capability(self) -> tuple[int, int]:
        return self.major, self.minor

    @property
    def architecture(self) -> str:
        return f"sm_{self.major}{self.minor}"


@dataclass(frozen=True)
class NoGpu:
    why: str


def find_gpu(spec: Spec) -> Gpu | NoGpu:
    probe = {"probe.py": resources.files(__package__).joinpath("gpu_probe.py").read_bytes()}
    try:
        with Sandbox(replace(spec, gpu=True)) as sandbox:
            outcome = sandbox.run(Job(["python3", "-I", "-S", "probe.py"], spec.ceiling, probe))
    except MachineError as refusal:
        with Sandbox(replace(spec, gpu=False)):  # raises if the GPU was not to blame
            return NoGpu(str(refusal))
    if not outcome.ok:
        return NoGpu(outcome.stderr.strip() or f"the driver failed ({outcome.ending})")
    return Gpu(**json.loads(outcome.stdout))
