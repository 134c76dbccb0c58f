"""Compiling the emulator in the sandbox that will run it, and caching the result."""

from pathlib import Path

from grader.model.course import Limits
from grader.sandbox import Files, Job, Sandbox
from grader.sandbox.toolkit import Toolkit
from grader.util.caching import kept_build
from grader.util.errors import MachineError
from grader.util.text import excerpt

SUFFIXES = (".h", ".cpp", ".mk")
# The compilers' versions, and the instructions that this processor has.
TOOLCHAIN = "g++ -march=native -dM -E -x c++ /dev/null | sort; ldd --version; nvcc --version"
# It is far larger than a hand-in, and a job may have only one core to compile it on.
BUILDS_WORTH = 4

_libraries: dict[tuple[str, Toolkit | None], bytes] = {}


def library(sandbox: Sandbox, limits: Limits) -> bytes:
    key = sandbox.spec.settings.model_dump_json(), sandbox.spec.toolkit
    if key not in _libraries:
        _libraries[key] = _kept_or_compiled(sandbox, limits)
    return _libraries[key]


def compiles(sandbox: Sandbox, limits: Limits) -> bool:
    try:
        library(sandbox, limits)
    except MachineError:
        return False
    return True


def _kept_or_compiled(sandbox: Sandbox, limits: Limits) -> bytes:
    folder = Path(__file__).parent
    paths = sorted(path for path in folder.rglob("*") if path.suffix in SUFFIXES)
    sources = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    toolchain = sandbox.run(Job(["sh", "-c", TOOLCHAIN], limits)).stdout
    inputs = [toolchain.encode(), *sources.values()]
    return kept_build(inputs, lambda: _compiled(sandbox, limits, sources))


def _compiled(sandbox: Sandbox, limits: Limits, sources: Files) -> bytes:
    argv = ["make", "--silent", f"--jobs={min(4, len(sandbox.spec.cores))}", "-f", "library.mk"]
    outcome = sandbox.run(Job(argv, limits.stretched(BUILDS_WORTH), sources, collect=["built"]))
    if not outcome.ok:
        raise MachineError(
            "The CUDA emulator does not compile. It needs g++ 11 or later, and CUDA 12 or 13; "
            f"set `emulation.enabled = false` to turn it off.\n{excerpt(outcome.printed)}"
        )
    return outcome.files["built"]
