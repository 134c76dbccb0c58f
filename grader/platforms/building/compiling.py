"""Building by one command of the course's, whatever makefile the hand-in has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building import sources
from grader.platforms.building.attempts import BuildMethod, BuildResult, compile_with_repairs
from grader.platforms.building.own_parts import OURS
from grader.platforms.building.repairs import Workpiece
from grader.platforms.building.running import Broken, Builder, Executable, run_build
from grader.platforms.places import compiler_warnings
from grader.sandbox import Files, Job, Outcome

EXECUTABLE = f"{OURS}/program"

Environment = Callable[[Bench], Mapping[str, str]]


def no_environment(bench: Bench) -> Mapping[str, str]:
    return {}


@dataclass
class Compilation(Builder):
    """The compiling of one hand-in, by a command with the compiler, options and sources."""

    files: Files
    linking: Sequence[str]
    """What follows the sources when they are linked."""
    environment: Environment = no_environment
    ours: Files = field(default_factory=dict)
    spare: Sequence[str] = ()
    """Sources that may be parts of the program or only notes. They are used if linking fails."""
    beside: Sequence[str] = ()

    def run(self, bench: Bench, piece: Workpiece, argv: Sequence[str]) -> Outcome:
        outcome = self._run(bench, piece, argv, [*self.linking, "-o", EXECUTABLE], EXECUTABLE)
        if self.spare and "undefined reference" in outcome.stderr:
            self.beside, self.spare = self.spare, ()
            return self.run(bench, piece, argv)
        return outcome

    def read(self, outcome: Outcome, piece: Workpiece, argv: Sequence[str]) -> Executable | Broken:
        if not outcome.ok or EXECUTABLE not in outcome.files:
            return Broken.of(outcome)
        warnings = compiler_warnings(self.files, outcome.stderr)
        return Executable(outcome.files[EXECUTABLE], piece, argv, self, warnings)

    def objects(self, bench: Bench, built: Executable, options: Sequence[str]) -> Outcome:
        """Compile the same sources again with further options, without linking them."""
        piece = replace(built.piece, variant=" ".join(options))
        return self._run(bench, piece, built.argv, ["-w", "-c"], "*.o")

    def link(self, bench: Bench, objects: Files, options: Sequence[str]) -> Outcome:
        argv = ["g++", "-no-pie", *map(sources.as_argument, objects), *options, *self.linking]
        argv += ["-pthread", "-o", "program"]
        job = Job(argv, bench.limits.build, {**self.ours, **objects}, collect=["program"])
        return bench.sandbox.run(job)

    def _run(
        self, bench: Bench, piece: Workpiece, argv: Sequence[str], end: Sequence[str], collect: str
    ) -> Outcome:
        options = f"{piece.options} {piece.variant}".split()
        argv = [*argv, *map(sources.as_argument, self.beside), *options, *end]
        return run_build(
            bench, piece.with_files(self.ours), argv, [collect], self.environment(bench)
        )


@dataclass(frozen=True)
class Compile(BuildMethod):
    """Builds a program from the source with `main` and those that no other file includes."""

    compiler: Sequence[str]
    suffixes: Sequence[str]
    environment: Environment = no_environment

    def solutions(self, files: Files) -> list[str]:
        return sources.with_main(files, sources.with_suffix(files, *self.suffixes))

    def build(self, bench: Bench, files: Files) -> BuildResult[Executable]:
        if not (names := sources.with_suffix(files, *self.suffixes)):
            return BuildResult(self._missing(files))
        if len(mains := self.solutions(files)) > 1:
            return BuildResult(sources.rival_files(mains))
        chosen = map(sources.as_argument, [*mains, *sources.helpers(files, names)])
        options, linking = split_linking(self.compiler)
        argv = [*options, *sources.include_options(files), *chosen]
        return compile_with_repairs(
            bench, files, argv, Compilation(files, linking, self.environment)
        )

    def _missing(self, files: Files) -> Failure:
        return sources.missing_file(f"{' or '.join(self.suffixes)} file", files)


def split_linking(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split off the libraries, which the linker uses only if they follow the sources."""
    linking = [
        word for word in words if word.startswith(("-l", "-L", "-Wl,")) and word != "-lineinfo"
    ]
    return [word for word in words if word not in linking], linking
