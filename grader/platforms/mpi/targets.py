"""Building one named program by the student's makefile, at the course's optimisation level."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.intake.names import unmarked
from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building import attempts, sources
from grader.platforms.building.attempts import BuildMethod, BuildResult
from grader.platforms.building.compilers import CALLED
from grader.platforms.building.repairs import Workpiece
from grader.platforms.building.running import (
    Broken,
    Builder,
    Executable,
    linked_programs,
    run_build,
)
from grader.platforms.building.sources import CXX_SUFFIXES
from grader.platforms.places import WITH_LINES, compiler_warnings
from grader.sandbox import Files, Outcome

# Where a hot loop happens to lie in memory would change its speed by a third.
ALIGNED_LOOPS = "-falign-loops=32 -falign-jumps=32 --param=align-threshold=65536"
# Line numbers and warnings are for the feedback.
COURSE_OPTIONS = f"-O3 {ALIGNED_LOOPS} {' '.join(WITH_LINES)} -Wall"


@dataclass(frozen=True)
class Target(BuildMethod, Builder):
    """A build method for MPI that makes one named program, by the student's makefile if possible.

    Parameters:
        name, macros: The program's name, and the -D options to use if it is compiled directly.
        switches: A dict from a pattern in the makefile to a further argument to try with `make`.
        sign, without_sign: A pattern in the right executable, and the message if it is missing.

    Example:
        def method(self, program):
            return Target(program, macros=["-DDEBUG"], switches={rb"(?m)^debug:": "debug"})
    """

    name: str
    macros: Sequence[str] = ()
    switches: Mapping[bytes, str] = field(default_factory=dict)
    sign: re.Pattern[bytes] = re.compile(b"")
    without_sign: str = ""
    """The message for a makefile whose executable lacks `sign` because `macros` are missing."""

    def solutions(self, files: Files) -> list[str]:
        """Find sources with the target's name, or else differing copies such as `name (1).c`."""
        names = sources.with_suffix(files, ".c", *CXX_SUFFIXES)
        exact = [name for name in names if PurePosixPath(name).stem.lower() == self.name]
        return exact or [name for name in names if unmarked(name)[0].lower() == self.name]

    def build(self, bench: Bench, files: Files) -> BuildResult[Executable]:
        makes = []
        if makefile := attempts.find_makefile(files, self.solutions(files)):
            make, name = attempts.make_command(makefile), self.name
            offered = (word for at, word in self.switches.items() if re.search(at, files[makefile]))
            # Naming the target skips the others, but make's built-in rule may be the wrong one.
            makes = [[*make, "--no-builtin-rules", name], [*make, "--keep-going"], [*make, name]]
            makes += [[*make, "--keep-going", word] for word in offered]
        standard = self._standard_command(files)
        return attempts.make_or_compile(bench, files, makes, standard, _WithMacros(self, bench))

    def run(self, bench: Bench, piece: Workpiece, argv: Sequence[str]) -> Outcome:
        options = f"{piece.options} {COURSE_OPTIONS} {piece.variant}"
        # With __TIME__ fixed, two builds of the same code are equal.
        env = {"PARGRADE_OPTIONS": options, "SOURCE_DATE_EPOCH": "0"}
        return run_build(bench, piece, argv, [self.name, f"*/{self.name}", CALLED], env)

    def read(self, outcome: Outcome, piece: Workpiece, argv: Sequence[str]) -> Executable | Broken:
        if not (built := linked_programs(outcome)):
            missing = f"The build made no executable named {self.name}."
            return Broken.of(outcome, missing) if outcome.ok else Broken.of(outcome)
        if CALLED not in outcome.files:  # so no variant would differ from it
            return Broken.of(outcome, "Its compiler does not take the course's options.")
        best = built[min(built, key=lambda name: (not self.sign.search(built[name]), len(name)))]
        return Executable(best, piece, argv, self, compiler_warnings(piece.files, outcome.stderr))

    def _standard_command(self, files: Files) -> list[str] | Failure:
        mains, name = sources.distinct(files, self.solutions(files)), self.name
        if not mains:
            return sources.missing_file(f"{name}.c, {name}.cpp or {name}.py", files)
        if len(mains) > 1:
            return sources.rival_files(mains)
        helpers = sources.helpers(files, sources.with_suffix(files, ".c", *CXX_SUFFIXES))
        chosen = list(dict.fromkeys([*mains, *helpers]))
        compiler = "mpicxx" if sources.with_suffix(chosen, *CXX_SUFFIXES) else "mpicc"
        options = [*self.macros, *sources.include_options(files)]
        return [compiler, *options, *map(sources.as_argument, chosen), "-o", name, "-lm"]


@dataclass(frozen=True)
class _WithMacros(Builder):
    """A builder that rejects what a makefile has built without the target's macros."""

    target: Target
    bench: Bench
    _lacking: dict[bytes, bool] = field(default_factory=dict)

    def run(self, bench: Bench, piece: Workpiece, argv: Sequence[str]) -> Outcome:
        return self.target.run(bench, piece, argv)

    def read(self, outcome: Outcome, piece: Workpiece, argv: Sequence[str]) -> Executable | Broken:
        built = self.target.read(outcome, piece, argv)
        if isinstance(built, Executable) and argv[0] == "make" and self._lacks_macros(built):
            message = self.target.without_sign
            return Broken(Failure(reason="build_failed", message=message), message)
        return built

    def _lacks_macros(self, built: Executable) -> bool:
        """A reworded program lacks `sign`, so see whether adding the macros changes it."""
        macros, content = " ".join(self.target.macros), built.content
        if self.target.sign.search(content):
            return False
        if content not in self._lacking:
            self._lacking[content] = not macros or built.variant(self.bench, macros) != content
        return self._lacking[content]
