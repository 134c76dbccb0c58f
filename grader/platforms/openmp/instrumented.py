"""Further builds of a hand-in's source: for the sanitizers, and for watching its threads."""

from functools import cached_property

from grader.platforms import sanitizers
from grader.platforms.bench import Bench
from grader.platforms.building.compiling import Compilation
from grader.platforms.building.own_parts import OURS, build_own, own_files
from grader.platforms.building.running import Executable, build_failure
from grader.platforms.openmp.archer import Archer, find_archer
from grader.platforms.rule import InconclusiveError
from grader.platforms.steps import COUNTING_BLOCKS, block_counter
from grader.sandbox import Files, Outcome


class InstrumentedBuilds:
    def __init__(self, bench: Bench, built: Executable) -> None:
        assert isinstance(built.builder, Compilation)
        self._bench, self._built, self._compilation = bench, built, built.builder

    @cached_property
    def archer(self) -> Archer:
        return find_archer(self._bench)

    @cached_property
    def objects(self) -> Files:
        """The instrumented object files, which serve both ThreadSanitizer and watch.cpp."""
        return self._compile("-fsanitize=thread")

    @cached_property
    def watching_memory(self) -> bytes:
        source = own_files(__package__, "watch.cpp")
        watcher = {f"{OURS}/watch.o": build_own(self._bench, ["g++", "-O2", "-c", *source], source)}
        return self._link({**self.objects, **watcher}, "-fopenmp", "-Wl,--wrap=GOMP_loop_start")

    @cached_property
    def counting_blocks(self) -> bytes:
        counter = {f"{OURS}/blocks.o": block_counter(self._bench)}
        return self._link({**self._compile(*COUNTING_BLOCKS), **counter}, "-fopenmp")

    @cached_property
    def race_checked(self) -> bytes:
        return self._link(self.objects, *self.archer.link_options)

    @cached_property
    def memory_checked(self) -> bytes:
        options = sanitizers.MEMORY_OPTIONS
        return self._link(self._compile(*options), "-fopenmp", *options)

    def _compile(self, *options: str) -> Files:
        # Vector instructions would hide accesses from the tools.
        options = (*sanitizers.OPTIONS, "-fno-tree-vectorize", "-fno-lto", *options)
        return _files_of(self._compilation.objects(self._bench, self._built, options))

    def _link(self, objects: Files, *options: str) -> bytes:
        return _files_of(self._compilation.link(self._bench, objects, options))["program"]


def _files_of(build: Outcome) -> Files:
    if not build.ok:
        raise InconclusiveError("An instrumented build fails.", build_failure(build))
    return build.files
