"""Building by the student's makefile, for the GPU that will run the result."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from grader.model.results import Failure, Repair
from grader.platforms.bench import Bench
from grader.platforms.building import attempts, sources
from grader.platforms.building.attempts import BuildMethod, BuildResult
from grader.platforms.building.repairs import Workpiece
from grader.platforms.building.running import (
    Broken,
    Builder,
    Executable,
    linked_programs,
    run_build,
)
from grader.platforms.cuda import emulator
from grader.platforms.places import compiler_warnings
from grader.sandbox import Files, Outcome
from grader.util.errors import MachineError

# Tutorials end with a reset. It would put the driver's slow teardown on the student's clock.
KEEP_CONTEXT = "-DcudaDeviceReset=cudaDeviceSynchronize"
FOR_HOST = "-Xcompiler="
UNOPTIMISED = "-Xptxas=-O0"
OVERRIDDEN = "incompatible redefinition for option 'gpu-architecture'"
HOLDS_KERNELS = re.compile(rb"__cudaRegisterFunction")


@dataclass(frozen=True)
class Nvcc(BuildMethod):
    """A build method for CUDA that runs the student's makefile, or else calls nvcc directly.

    Parameters:
        name: The executable's name when nvcc is called directly. A makefile may use any name.
        signs: Patterns of bytes that tell the solution from other programs that are built.

    Example:
        def method(self, program):
            return Nvcc("reduction", signs=[re.compile(rb"[Mm]edian")])
    """

    name: str
    signs: Sequence[re.Pattern[bytes]] = ()

    def solutions(self, files: Files) -> list[str]:
        return _solutions(files)

    def build(self, bench: Bench, files: Files) -> BuildResult[Executable]:
        makefile = attempts.find_makefile(files, _solutions(files))
        makes = [[*attempts.make_command(makefile), "--keep-going"]] if makefile else []
        builder = _NvccBuilder(bench, files, [*self.signs, HOLDS_KERNELS])
        return attempts.make_or_compile(bench, files, makes, self._standard_command(files), builder)

    def _standard_command(self, files: Files) -> list[str] | Failure:
        if not sources.with_suffix(files, ".cu"):
            return sources.missing_file("CUDA source file (.cu)", files)
        names = sources.with_suffix(files, ".cu", ".c", *sources.CXX_SUFFIXES)
        mains = _solutions(files) or sources.with_main(files, names)
        if len(mains) > 1:
            return sources.rival_files(mains)
        chosen = map(sources.as_argument, mains + sources.helpers(files, names))
        return ["nvcc", "-O3", *sources.include_options(files), *chosen, "-o", self.name]


def nvcc_environment(bench: Bench, more: str = "") -> Mapping[str, str]:
    if (toolkit := bench.sandbox.spec.toolkit) and toolkit.problem:
        raise MachineError(toolkit.problem)
    options = f"{KEEP_CONTEXT} -lineinfo {_target(bench)}"
    options += "" if bench.gpu else f" {emulator.NVCC_OPTIONS}"
    return {"NVCC_APPEND_FLAGS": options + more}


def _target(bench: Bench) -> str:
    """Target this GPU, or the driver would compile the kernels again in every timed run."""
    return f"-arch={bench.gpu.architecture if bench.gpu else emulator.ARCHITECTURE}"


def _solutions(files: Files) -> list[str]:
    return sources.with_main(files, sources.with_suffix(files, ".cu"))


class _NvccBuilder(Builder):
    def __init__(self, bench: Bench, files: Files, signs: Sequence[re.Pattern[bytes]]) -> None:
        self._files, self._signs = files, signs
        self._repair = bench.building.repairs.get("architecture")
        self._target = _target(bench)

    def run(self, bench: Bench, piece: Workpiece, argv: Sequence[str]) -> Outcome:
        env = dict(nvcc_environment(bench, f"{piece.options} {piece.variant}"))
        # A makefile may also call the host's compiler itself.
        env["PARGRADE_OPTIONS"] = piece.variant.replace(FOR_HOST, "").replace(UNOPTIMISED, "")
        return run_build(bench, piece, argv, ["*"], env)

    def read(self, outcome: Outcome, piece: Workpiece, argv: Sequence[str]) -> Executable | Broken:
        built = linked_programs(outcome)
        # Beside the solution there may be a data generator, or a version for the CPU. If the build
        # failed, that may be all there is.
        for sign in self._signs:
            likely = {name: each for name, each in built.items() if sign.search(each)}
            built = likely if likely or not outcome.ok else built
        names = sources.distinct(built, built)
        if not names:
            missing = "The build made no executable."
            return Broken.of(outcome, missing) if outcome.ok else Broken.of(outcome)
        if len(names) > 1:
            mains = _solutions(self._files)  # which a TA can leave out, unlike an executable
            return Broken(sources.rival_files(mains if len(mains) > 1 else names))
        if OVERRIDDEN in outcome.printed and self._repair:
            change = f"Added to the compiler's options, where the last counts: {self._target}"
            repair = Repair(id="architecture", about=self._repair.about, cause="", change=change)
            piece = piece.noting(repair)
        warnings = compiler_warnings(self._files, outcome.printed)
        return Executable(built[names[0]], piece, argv, self, warnings)
