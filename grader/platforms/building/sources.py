"""Choosing which of a hand-in's files to compile, and saying why none or several will do."""

import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import PurePosixPath

from grader.model.results import Failure
from grader.sandbox import Files

CXX_SUFFIXES = (".cpp", ".cc", ".cxx", ".c++")
PROJECT_SUFFIXES = (".sln", ".vcxproj", ".vcproj")
COMMENT = re.compile(rb"//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
MAIN = re.compile(rb"\bmain\s*\(")


def with_suffix(files: Iterable[str], *suffixes: str) -> list[str]:
    return sorted(name for name in files if name.lower().endswith(suffixes))


def code_matches(pattern: re.Pattern[bytes], source: bytes) -> bool:
    return pattern.search(_without_comments(source)) is not None


@lru_cache(maxsize=2)
def _without_comments(source: bytes) -> bytes:
    """Strip comments piece by piece, since `sub` would keep some 200 bytes for each one."""
    code, start = bytearray(), 0
    for comment in COMMENT.finditer(source):
        code += source[start : comment.start()] + b" "
        start = comment.end()
    return bytes(code + source[start:])


def with_main(files: Files, sources: Iterable[str]) -> list[str]:
    return distinct(files, (name for name in sources if code_matches(MAIN, files[name])))


def distinct(files: Files, names: Iterable[str]) -> list[str]:
    """Drop identical copies of a file, keeping the one with the shortest name."""
    return sorted({files[name]: name for name in sorted(names, key=len, reverse=True)}.values())


def helpers(files: Files, sources: Iterable[str]) -> list[str]:
    """The sources to compile beside a program: they have no `main`, and no file includes them."""
    included = {
        PurePosixPath(name.decode(errors="replace")).name
        for content in files.values()
        for name in re.findall(rb'#\s*include\s*"([^"\n]+)"', content)
    }
    return [
        name
        for name in sources
        if not code_matches(MAIN, files[name]) and PurePosixPath(name).name not in included
    ]


def as_argument(name: str) -> str:
    """Write a file name so that `-o.c` or `@list.c` is not read as an option."""
    return f"./{name}"


def include_options(files: Files) -> list[str]:
    headers = with_suffix(files, ".h", ".hh", ".hpp", ".cuh")
    return sorted({f"-I./{PurePosixPath(name).parent}" for name in headers})


def missing_file(wanted: str, files: Files) -> Failure:
    names = sorted(files)
    found = ", ".join(names[:10] + ["..."] * (len(names) > 10)) or "only compiled files"
    return Failure(
        reason="missing_file", message=f"There is no {wanted}. The hand-in holds: {found}."
    )


def rival_files(names: list[str]) -> Failure:
    message = f"The hand-in holds several solutions, so a TA must choose one: {', '.join(names)}."
    return Failure(reason="rival_files", message=message, flagged=True, rivals=names)
