"""The kit's pyproject.toml. It installs only what the kit's assignments need."""

import re
from collections.abc import Iterator, Sequence
from importlib import metadata
from typing import Any

import tomli_w
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from grader.assignments import GROUP
from grader.assignments.base import Assignment
from grader.util.errors import UsageError
from grader.util.installing import STAFF_LIBRARIES

DISTRIBUTION = "pargrade"
PIP_URL = re.compile(r"(\w+\+\w+|file)://[\w./:@~#=%+-]+|https?://[\w./:@~%+-]+\.(zip|whl|gz)")
# The cases that a seed draws depend on its version.
PINNED = "hypothesis"


def require_pip_url(url: str | None) -> None:
    if url is not None and not PIP_URL.fullmatch(url):
        raise UsageError(
            f"pip cannot install {url}. Give an archive's URL, or a repository's after `git+`, as "
            "in git+https://example.edu/kit.git."
        )


def top_package(assignment: Assignment[Any]) -> str:
    return assignment.origin.module.partition(".")[0]


def project_file(assignments: Sequence[Assignment[Any]]) -> bytes:
    ours = metadata.distribution(DISTRIBUTION)
    added = {each.name: each.origin.entry for each in assignments if each.origin.entry}
    # Numba, nvcc and CuPy take 200 to 500 MB each, so students choose those.
    for_all = [
        None,
        "pytest",
        *(["mpi"] if any(each.platform == "mpi" for each in assignments) else []),
    ]
    needed, optional = {f"{PINNED}=={metadata.version(PINNED)}"}, dict[str, list[str]]()
    for extra, requirement in _requirements(ours):
        if extra in for_all:
            needed.add(requirement)
        elif extra:
            optional.setdefault(extra, []).append(requirement)
    for theirs in filter(None, (entry.dist for entry in added.values())):
        needed |= {requirement for extra, requirement in _requirements(theirs) if not extra}
    plugins = {each.name: each.value for each in ours.entry_points.select(group="pytest11")}
    project: dict[str, Any] = {
        "name": DISTRIBUTION,
        "version": f"{ours.version.partition('+')[0]}+kit",
        "description": "A course's public checks",
        "requires-python": ours.metadata["Requires-Python"],
        "dependencies": sorted(needed),
        "optional-dependencies": optional,
        "scripts": {"grader": "grader.cli:main"},
        "entry-points": {"pytest11": plugins, GROUP: {n: e.value for n, e in added.items()}},
    }
    packages = sorted(
        {"grader", "reference", *(top_package(each) for each in assignments if each.origin.entry)}
    )
    build = {
        "build-system": {"requires": ["hatchling"], "build-backend": "hatchling.build"},
        "tool": {"hatch": {"build": {"targets": {"wheel": {"packages": packages}}}}},
    }
    return tomli_w.dumps({"project": project, **build}).encode()


def _requirements(distribution: metadata.Distribution) -> Iterator[tuple[str | None, str]]:
    """Yield each requirement with the extra that asks for it."""
    extras = distribution.metadata.get_all("Provides-Extra") or []
    for requirement in map(Requirement, distribution.requires or []):
        name, marker = canonicalize_name(requirement.name), requirement.marker
        if name in (DISTRIBUTION, PINNED):
            continue
        if marker and "extra" in str(marker):
            requirement.marker = None
            yield from ((e, str(requirement)) for e in extras if marker.evaluate({"extra": e}))
        else:
            is_for_staff = distribution.name == DISTRIBUTION and name in STAFF_LIBRARIES
            yield "staff" if is_for_staff else None, str(requirement)
