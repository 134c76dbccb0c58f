"""Linking a student's function to the driver, through an adapter that knows its signature.

An adapter includes PARGRADE_SOURCE, so that a static, inline or template function works too, and
then defines `pargrade_call` as adapter.h declares it.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from grader.model.results import Failure
from grader.platforms.bench import Bench
from grader.platforms.building import sources
from grader.platforms.building.attempts import BuildMethod, BuildResult, compile_with_repairs
from grader.platforms.building.compiling import (
    Compilation,
    Environment,
    no_environment,
    split_linking,
)
from grader.platforms.building.own_parts import OURS, build_own, own_files
from grader.platforms.building.running import Executable
from grader.platforms.driver.renaming import likely_names, under_another_name
from grader.sandbox import Files
from grader.util.text import excerpt

ADAPTER, DRIVER = f"{OURS}/pargrade_adapter", f"{OURS}/driver.o"
# An error in the adapter itself, or at its call, means that the function is not as it should be.
ADAPTER_ERROR = re.compile(rf"^{re.escape(ADAPTER)}\.\w+[:(][\d:)]+ error|`pargrade_call':", re.M)
WITHOUT_THE_FUNCTION = ("wrong_signature", "rival_files")
# This matches any function that takes an array, to show beside the expected signature.
CANDIDATE = re.compile(
    r"^[\w:<>&* ,\t\"]+\([^;{}()]{0,400}(?:vector|\*|\[)[^;{}()]{0,400}\)(?=\s*\{)", re.M
)


@dataclass(frozen=True)
class Toolset:
    """How a platform compiles a function and its driver."""

    package: str
    """The package that holds the platform's driver_part.h."""
    driver_compiler: Sequence[str]
    compilers: Mapping[str, Sequence[str]]
    """The compiler for each suffix. A C source uses `.c` if present, and any other the last."""
    linking: Sequence[str] = ("-Wl,--wrap=main", "-lstdc++", "-lm")
    """The linker starts the driver in place of the student's main, which stays as it is."""
    suffixes: Sequence[str] = (*sources.CXX_SUFFIXES, ".c")
    source_in_words: str = "C or C++ source file"
    environment: Environment = no_environment

    def driver(self, bench: Bench) -> bytes:
        files = own_files(__package__, "driver.cpp", "adapter.h", "defaults.h")
        files |= own_files(self.package, "driver_part.h") | own_files("grader.platforms", "gate.h")
        argv = [
            *self.driver_compiler,
            "-O2",
            "-fPIC",
            "-fno-exceptions",
            "-c",
            f"{OURS}/driver.cpp",
        ]
        return build_own(bench, argv, files)


@dataclass(frozen=True)
class Adapt(BuildMethod):
    """A build method that links a student's function to the grader's driver through an adapter.

    Parameters:
        toolset, options, headers: The platform's compilers, their options, and your own headers.
        function, signature: The function's name, and its signature as students are told of it.
        adapter: Source code that includes PARGRADE_SOURCE and defines `pargrade_call`.
        in_c_too, sign: Whether the adapter is valid C, and a pattern the program must hold.

    Example:
        def method(self, program):
            return Adapt(self.runs_on.toolset, "scan", ADAPTER_SOURCE, "`void scan(Vector& v)`")
    """

    toolset: Toolset
    function: str
    adapter: bytes
    signature: str
    options: Sequence[str] = ()
    headers: Files = field(default_factory=dict)
    """The course's own headers, which a source may include."""
    in_c_too: bool = True
    """Whether the adapter is C as well as C++. If not, all sources are read as C++."""
    sign: re.Pattern[bytes] = re.compile(b"")
    """A pattern that shows that the function was found, if the adapter compiles without it."""

    def solutions(self, files: Files) -> list[str]:
        """The files that define the function, or else those with a `main`, which may include it."""
        name = re.escape(self.function.rpartition("::")[2]).encode()
        definition = re.compile(rb"\b%b\s*\([^;{}]{0,600}\)[\w\s]{0,99}\{" % name)
        programs = sources.with_main(files, self._sources(files))
        compiled = sources.distinct(files, programs + sources.helpers(files, self._sources(files)))
        return [
            each for each in compiled if sources.code_matches(definition, files[each])
        ] or programs

    def build(self, bench: Bench, files: Files) -> BuildResult[Executable]:
        built = self._build(bench, files)
        if not (isinstance(built.made, Failure) and built.made.reason in WITHOUT_THE_FUNCTION):
            return built

        def calling(name: str) -> BuildResult[Executable]:
            renamed = f"PARGRADE_SOURCE\n#define {self.function} {name}".encode()
            adapter = self.adapter.replace(b"PARGRADE_SOURCE", renamed)
            return replace(self, function=name, adapter=adapter)._build(bench, files)

        names = likely_names(files, self.toolset.suffixes, self.function, self.signature)
        return under_another_name(bench, self.function, names, calling) or built

    def _build(self, bench: Bench, files: Files) -> BuildResult[Executable]:
        candidates, toolset = self.solutions(files) or self._sources(files), self.toolset
        if not candidates:
            return BuildResult(sources.missing_file(toolset.source_in_words, files))
        if len(candidates) > 1:
            return BuildResult(sources.rival_files(candidates))
        (source,) = candidates
        is_c = self.in_c_too and source.endswith(".c") and ".c" in toolset.compilers
        suffix = ".c" if is_c else list(toolset.compilers)[-1]
        adapter = self.adapter.replace(
            b"PARGRADE_SOURCE", b'"%b"' % source.encode(errors="replace")
        )
        ours = {f"{OURS}/include/{name}": content for name, content in self.headers.items()}
        ours |= own_files(__package__, "adapter.h")
        ours |= {ADAPTER + suffix: adapter, DRIVER: toolset.driver(bench)}
        options, libraries = split_linking(self.options)
        argv = [
            *toolset.compilers[suffix],
            *options,
            *sources.include_options(files),
            ADAPTER + suffix,
        ]
        spare = [name for name in sources.helpers(files, self._sources(files)) if name != source]
        linking = [DRIVER, *toolset.linking, *libraries]
        compilation = Compilation(files, linking, toolset.environment, ours, spare)
        built = compile_with_repairs(bench, files, argv, compilation)
        made = built.made
        if (
            _is_about_the_call(made)
            if isinstance(made, Failure)
            else not self.sign.search(made.content)
        ):
            return replace(built, made=self._wrong_signature(files))
        return built

    def _wrong_signature(self, files: Files) -> Failure:
        source = files[(self.solutions(files) or self._sources(files))[0]][: 1 << 16]
        code = sources.COMMENT.sub(b" ", source).decode(errors="replace")
        found = [" ".join(text.split()) for text in CANDIDATE.findall(code) if "main" not in text]
        return Failure(
            reason="wrong_signature",
            message=f"There is no function {self.signature}.",
            output=excerpt("\n".join(f"found: {signature}" for signature in found)) or None,
        )

    def _sources(self, files: Files) -> list[str]:
        return sources.with_suffix(files, *self.toolset.suffixes)


def _is_about_the_call(failure: Failure) -> bool:
    """Judge by the first error, since one in the student's file may cause more in the adapter."""
    lines = (failure.output or "").splitlines()
    first = next((line for line in lines if re.search(r"error|in function `", line)), "")
    return failure.reason == "build_failed" and ADAPTER_ERROR.search(first) is not None
