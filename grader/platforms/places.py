"""Finding the line of a hand-in that a tool's report or an address refers to."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from grader.model.results import Place
from grader.platforms.bench import Bench
from grader.sandbox import Files, Job
from grader.util.text import excerpt

# gcc writes file:line, and nvcc file(line).
WARNING = re.compile(
    r"^([^\n:()]{1,300})(?::(\d{1,9})(?::\d+)?|\((\d{1,9})\)): warning[^:\n]{0,20}: (.+)$", re.M
)
FILE_AND_LINE = re.compile(r"(.+):(\d{1,9})(?: \(discriminator \d+\))?")
SYSTEM_PATH = re.compile(r"^/(usr|opt)/|/include/c\+\+/|/libsanitizer/|(^|/)\.grader/[^/]+$")
# In DWARF 5, addr2line 2.40 puts the first lines of an included file into the one that includes it.
WITH_LINES = ("-gdwarf-4", "-g1")
MOST_WARNINGS, MOST_ADDRESSES = 200, 2000

Frame = tuple[str, int]


def place_of(files: Files, path: str, line: int) -> Place | None:
    """Find a line, or None if it is outside the hand-in.

    The path may be absolute, or relative to a makefile's folder.
    """
    path = posixpath.normpath(path)
    if SYSTEM_PATH.search(path):
        return None
    names = [name for name in files if f"/{path}".endswith(f"/{name}")]
    names = names or [name for name in files if name.endswith(f"/{path.lstrip('./')}")]
    if not names or line < 1:
        return None
    name = max(names, key=len)
    lines = files[name].split(b"\n", line)
    if line > len(lines):
        return None
    code = excerpt(lines[line - 1].decode(errors="replace").strip(), lines=1)
    return Place(file=name, line=line, code=code)


def innermost(files: Files, stack: Iterable[Frame]) -> Place | None:
    return next(filter(None, (place_of(files, *frame) for frame in stack)), None)


def frames_at(bench: Bench, executable: bytes, returns: Iterable[int]) -> dict[int, list[Frame]]:
    """For each return address, its call and those that were inlined around it."""
    calls = [hex(max(0, address - 1)) for address in sorted(set(returns))[:MOST_ADDRESSES]]
    argv = ["addr2line", "--addresses", "--inlines", "--exe", "program", *calls]
    frames: dict[int, list[Frame]] = {}
    if calls:
        outcome = bench.sandbox.run(Job(argv, bench.limits.build, {"program": executable}))
        stack: list[Frame] = []
        for line in outcome.stdout.splitlines():
            if re.fullmatch("0x[0-9a-f]+", line):
                stack = frames[int(line, 16) + 1] = []
            elif match := FILE_AND_LINE.fullmatch(line):
                stack.append((match[1], int(match[2])))
    return frames


def compiler_warnings(files: Files, printed: str) -> list[Place]:
    """Return the warnings about the hand-in's own lines, each once."""
    found = []
    for path, line, nvcc_line, text in list(dict.fromkeys(WARNING.findall(printed)))[
        :MOST_WARNINGS
    ]:
        if place := place_of(files, path, int(line or nvcc_line)):
            # The name comes last, and must outlast the shortening of a long line.
            words, bracket, name = text.partition(" [-W")
            found.append(place.saying(excerpt(words, lines=1) + bracket + excerpt(name, lines=1)))
    return distinct(found)


def is_warning(place: Place, pattern: str) -> bool:
    """Whether GCC's name for one of `compiler_warnings` fits a pattern such as `unused-*`."""
    return fnmatchcase((place.remark or "").partition(" [-W")[2].rstrip("=]"), pattern)


def distinct(places: Sequence[Place | None]) -> list[Place]:
    return list(dict.fromkeys(filter(None, places)))
