"""One run of a build command, with the course's stand-ins for compilers and headers."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.model.course import Building
from grader.model.results import Failure, Place
from grader.platforms.bench import Bench
from grader.platforms.building import compilers
from grader.platforms.building.own_parts import OURS, own_file
from grader.platforms.building.repairs import Workpiece
from grader.platforms.endings import stopped
from grader.sandbox import Job, Outcome
from grader.util.text import excerpt

COMPATIBILITY_HEADERS = (
    *("cuda_functors.h", "cuda_managed.h", "cuda_properties.h", "cuda_sdk.h", "cuda_textures.h"),
    *("standard.h", "windows.h"),
)
WITH_STAND_INS = (
    f'export PARGRADE_PATH="$PATH" PATH="$PWD/{OURS}/bin:$PATH" CPATH="$PWD/{OURS}/include" '
    'NVCC_PREPEND_FLAGS="$NVCC_PREPEND_FLAGS $PARGRADE_NVCC_STANDARD" '
    f'LIBRARY_PATH="${{LIBRARY_PATH:+$LIBRARY_PATH:}}$PWD/{OURS}/lib"; exec "$@"'
)
SKIPPED = re.compile(r"^pargrade skips: (\S+)$", re.MULTILINE)
ERROR_LINE = re.compile(r"error|undefined reference|multiple definition|\*\*\*", re.IGNORECASE)
DOES_NOT_COMPILE = "It does not compile."
# compiler.sh links this file in, if it is there.
LINKED = f"{OURS}/linked.o"
LOG_CHARACTERS = 1 << 16


@dataclass(frozen=True)
class Executable:
    """A program that has been compiled. The grader passes it to an assignment's `compiled`.

    Parameters:
        content, warnings: The bytes of the executable, and the compiler's warnings.
        piece, argv, builder: The sources, the command and the builder, which `variant` reuses.

    Example:
        def with_debugging(bench, built):
            return built.variant(bench, "-DDEBUG")  # the new executable's bytes, or a Failure
    """

    content: bytes
    piece: Workpiece
    argv: Sequence[str]
    builder: "Builder"
    warnings: Sequence[Place] = ()
    _variants: dict[object, bytes] = field(
        default_factory=dict, init=False, repr=False, compare=False
    )

    def variant(self, bench: Bench, options: str, linked: bytes | None = None) -> bytes | Failure:
        """Build again by the same command, with further options and an optional object file.

        The result is kept, so that timing can use what a rule has built.
        """
        if (key := (options, linked, bench.gpu)) not in self._variants:
            piece = self.piece.with_files({LINKED: linked} if linked else {})
            piece = replace(piece, variant=options)
            built = self.builder.read(self.builder.run(bench, piece, self.argv), piece, self.argv)
            if isinstance(built, Broken):
                return built.failure
            self._variants[key] = built.content
        return self._variants[key]


@dataclass(frozen=True)
class Broken:
    failure: Failure
    log: str = ""

    @classmethod
    def of(cls, outcome: Outcome, message: str = DOES_NOT_COMPILE) -> "Broken":
        log = "\n".join(text[:LOG_CHARACTERS] for text in (outcome.stdout, outcome.stderr, message))
        return cls(build_failure(outcome, message), log)

    @property
    def mendable(self) -> bool:
        return self.failure.reason == "build_failed"


class Builder(ABC):
    """A way to run one build command, and to find the program among its products."""

    @abstractmethod
    def run(self, bench: Bench, piece: Workpiece, argv: Sequence[str]) -> Outcome: ...

    @abstractmethod
    def read(
        self, outcome: Outcome, piece: Workpiece, argv: Sequence[str]
    ) -> Executable | Broken: ...


def run_build(
    bench: Bench,
    piece: Workpiece,
    argv: Sequence[str],
    collect: Sequence[str],
    env: Mapping[str, str] | None = None,
) -> Outcome:
    settings, limits = bench.building, bench.limits.build
    skipping = own_file(__package__, "skipped.sh")
    ours = {f"{OURS}/bin/{name}": skipping for name in settings.skipped_commands}
    toolkit = bench.sandbox.spec.toolkit
    ours |= compilers.stand_ins(toolkit.compiler if toolkit else None)
    if "-fsanitize" in piece.variant:
        ours[f"{OURS}/sanitizing.sh"] = own_file(__package__, "sanitizing.sh")
    for name in COMPATIBILITY_HEADERS:
        ours[f"{OURS}/include/pargrade/{name}"] = own_file(__package__, f"compatibility/{name}")
    ours[f"{OURS}/include/bits/mathcalls.h"] = own_file(__package__, "compatibility/mathcalls.h")
    # NVIDIA's wheels, which are CUDA 13, lack the name that -lcudart looks for.
    major = toolkit.version[0] if toolkit else 13
    ours[f"{OURS}/lib/libcudart.so"] = b"INPUT(-l:libcudart.so.%d)" % major
    if limits in bench.sandbox.ledger.timed_out:
        limits = limits.stretched(settings.after_timeout)
    env = {**compilers.environment(settings, by_make=argv[0] == "make"), **(env or {})}
    job = Job(["sh", "-c", WITH_STAND_INS, "sh", *argv], limits, {**ours, **piece.files}, env)
    outcome = bench.sandbox.run(
        replace(job, collect=collect, own_programs_seconds=settings.own_programs_seconds)
    )
    compilers.require_known_errors(settings, outcome.stderr)
    return outcome


def notes_on(outcome: Outcome, settings: Building) -> Iterator[str]:
    """What the student should know about how their makefile was treated."""
    if skipped := sorted(set(SKIPPED.findall(outcome.printed)) & set(settings.skipped_commands)):
        yield f"The makefile goes on to run {', '.join(skipped)}, which was skipped."
    if "ran_own_programs" in outcome.incidents:
        yield (
            "The makefile runs a program that it has built, which was stopped after "
            f"{settings.own_programs_seconds:g} s."
        )


def linked_programs(outcome: Outcome) -> dict[str, bytes]:
    """Return the collected files that are executables, and not objects or libraries."""
    return {
        name: content
        for name, content in outcome.files.items()
        if content.startswith(b"\x7fELF") and b"__libc_start_main" in content
    }


def build_failure(outcome: Outcome, message: str = DOES_NOT_COMPILE) -> Failure:
    lines = (outcome.stderr or outcome.stdout).splitlines()
    first_error = next((at for at, line in enumerate(lines) if ERROR_LINE.search(line)), 0)
    output = excerpt("\n".join(lines[max(0, first_error - 1) :]), lines=20) or None
    return stopped(outcome, "The build") or Failure(
        reason="build_failed", message=message, output=output
    )
