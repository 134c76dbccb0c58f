"""A hash of the files and libraries that decide an assignment's results, wherever they lie."""

import hashlib
import inspect
import json
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from grader.assignments import bundled, load_assignment
from grader.assignments.base import Assignment
from grader.model.course.loading import FILE_NAME as COURSE_FILE
from grader.util.locating import package_folder

RUN_FILE = "run.json"
# The parts of our own two packages that decide what is found. Scores are worked out afresh.
DECIDING = {
    "grader": (
        *("api.py", "assignments", "intake", "judging", "platforms", "sandbox"),
        *("batch/passes.py", "batch/pool.py", "batch/rechecking.py"),
        *("model/course", "model/interval.py", "model/results.py", "model/stored.py"),
        *("util/seeds.py", "util/text.py"),
    ),
    "reference": ("warps",),
}
# In a bundled assignment's folder, these are only handed out, and decide no result.
HANDED_OUT = ("starter", "baseline.toml")
# Version control, caches, installers and editors leave these files behind.
BY_PRODUCTS = (
    *(".git", ".hg", ".svn", "__pycache__", "*.pyc", ".cache", ".*_cache", ".hypothesis"),
    *("*.egg-info", "*.dist-info", ".DS_Store", ".*.sw?", "*~"),
)
FOLDER_MARKS = ("CACHEDIR.TAG", "pyvenv.cfg")
# These draw the cases and expand them.
LIBRARIES = ("hypothesis", "numpy")
OWN_DISTRIBUTION = "pargrade"


def fingerprint(assignment: str, course_file: Path) -> str:
    """Hash what decides the results, except the course file, of which only some values matter."""
    parts: list[object] = [_own_code(), _versions(LIBRARIES)]
    if assignment in bundled():
        top = package_folder("reference") / bundled()[assignment]
        kept = (path for path in _files(top) if path.relative_to(top).parts[0] not in HANDED_OUT)
        parts.append(_digest(top, kept))
    else:
        found = load_assignment(assignment, course_file)
        for top in _sources_of(found):
            courses = {course_file.resolve(), top / COURSE_FILE}
            parts.append(_digest(top, (path for path in _files(top) if path not in courses)))
        parts.append(
            _versions(_dependencies(found.origin.entry.dist if found.origin.entry else None))
        )
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


@cache
def _own_code() -> list[str]:
    tops = {package_folder(package): parts for package, parts in DECIDING.items()}
    return [_digest(top, _files(top / part)) for top, parts in tops.items() for part in parts]


def _sources_of(assignment: Assignment[Any]) -> list[Path]:
    """List an outside assignment's folder, its packages, and all that was installed with them."""
    entry = assignment.origin.entry
    modules = [assignment.origin.module, *(each.__module__ for each in type(assignment).__mro__)]
    tops = [assignment.materials.folder]
    for package in dict.fromkeys(module.partition(".")[0] for module in modules):
        if package not in ("grader", "reference", *sys.stdlib_module_names):
            module = sys.modules[package]
            tops += map(Path, getattr(module, "__path__", None) or [inspect.getfile(module)])
    if entry and entry.dist and (files := entry.dist.files):
        home = Path(str(entry.dist.locate_file("")))
        # A lone module's folder is site-packages, which holds everyone else's files too.
        if any(file.suffix == ".py" for file in files) and (home / files[0]).exists():
            own = {file.parts[0] for file in files} - {".."}
            own = {each for each in own if not _fits(each, (*BY_PRODUCTS, "*.pth"))}
            tops = [top for top in tops if top != home] + [home / each for each in sorted(own)]
    tops = list(dict.fromkeys(top.resolve() for top in tops))
    return [top for top in tops if not any(other in top.parents for other in tops)]


def _files(path: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Yield the files under `path`. Links are followed, unless they lead back to a parent."""
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        with suppress(PermissionError):  # the assignment cannot read it either
            names = sorted(os.listdir(path))
            if above and (set(FOLDER_MARKS) & set(names) or _is_run(path)):
                return
            for name in names:
                if not _fits(name, BY_PRODUCTS):
                    yield from _files(path / name, above | {real})


def _is_run(folder: Path) -> bool:
    with suppress(FileNotFoundError, IsADirectoryError, ValueError):
        run = json.loads((folder / RUN_FILE).read_bytes())
        return isinstance(run, dict) and {"assignment", "seed"} <= run.keys()
    return False


def _fits(name: str, patterns: Iterable[str]) -> bool:
    return any(fnmatchcase(name, pattern) for pattern in patterns)


def _digest(top: Path, files: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in files:
        digest.update(os.fsencode(path.relative_to(top)) + b"\0")
        with suppress(PermissionError), path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _dependencies(distribution: metadata.Distribution | None) -> list[str]:
    """List a distribution's dependencies recursively, without its extras' or the grader's."""
    found, lines = set[str](), list(distribution.requires or []) if distribution else []
    while lines:
        requirement = Requirement(lines.pop())
        name, marker = canonicalize_name(requirement.name), requirement.marker
        if name not in {*found, OWN_DISTRIBUTION} and (
            not marker or marker.evaluate({"extra": ""})
        ):
            found.add(name)
            with suppress(metadata.PackageNotFoundError):
                lines += metadata.requires(name) or []
    return sorted(found)


def _versions(names: Iterable[str]) -> dict[str, str]:
    versions = {}
    for name in names:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions
