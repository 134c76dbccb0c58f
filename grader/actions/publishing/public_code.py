"""The grader's part of a kit: the files that public_files.toml lists, and what these import.

No folder is ever searched, so a file that merely lies in one is not published.
"""

import ast
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath

from grader.util.locating import package_folder

LIST = Path(__file__).with_name("public_files.toml")
# An import of anything else, such as a reference in Python, publishes nothing.
FOLLOWED = ("grader/", "reference/warps/", "reference/__init__.py")
MODULE_ENDS = (".py", "/__init__.py")


def listed_files() -> list[str]:
    folders = tomllib.loads(LIST.read_text())
    return [f"{folder}/{name}" for folder, names in folders.items() for name in names.split()]


def public_code(definitions: Mapping[str, bytes]) -> dict[str, bytes]:
    """`definitions` are the assignments' public files, whose imports count too."""
    files: dict[str, bytes] = {}
    due = set(listed_files()).union(*map(_needs, definitions, definitions.values()))
    while due:
        top, _, inner = (name := due.pop()).partition("/")
        if name not in files and (path := package_folder(top) / inner).is_file():
            files[name] = path.read_bytes()
            due |= _needs(name, files[name])
    return dict(sorted(files.items()))


@cache
def _needs(name: str, content: bytes) -> frozenset[str]:
    """Return the paths of the packages that contain this file, and of the modules that
    it imports.
    """
    imported = _imports(content) if name.endswith(".py") else []
    paths = [f"{folder}/__init__.py" for folder in PurePosixPath(name).parents]
    for module in (PurePosixPath(*each.split(".")) for each in imported):
        paths += (f"{stem}{end}" for stem in (module, *module.parents) for end in MODULE_ENDS)
    return frozenset(path for path in paths if path.startswith(FOLLOWED))


def _imports(source: bytes) -> Iterator[str]:
    with suppress(SyntaxError):  # a starter may have gaps to fill in
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                yield from (each.name for each in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield from (f"{node.module}.{each.name}" for each in node.names)
