"""The students' kit. It takes only files that are known to be public."""

import importlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import tomli_w

from grader.actions.publishing.folder import publish
from grader.actions.publishing.project import project_file, require_pip_url, top_package
from grader.actions.publishing.public_code import public_code
from grader.actions.publishing.specification import specification
from grader.actions.publishing.templating import rendered
from grader.assignments import FOLDER, HIDDEN, bundled, load_assignment
from grader.assignments.base import Assignment
from grader.assignments.materials import files_under
from grader.intake.names import SOURCE_SUFFIXES
from grader.model.course import Course, bundled_course
from grader.platforms.building.sources import with_suffix
from grader.util.errors import UsageError


class Division(NamedTuple):
    """Which files of an assignment's folder are published, and which are kept back."""

    public: dict[str, bytes]
    kept_back: list[str]


class Kit(NamedTuple):
    assignments: list[str]
    files: list[str]
    added: dict[str, Division]
    """The assignments that the course has added, whose authors should see what was published."""


def publish_kit(
    course: Course, out: Path, assignments: Sequence[str] | None = None, url: str | None = None
) -> Kit:
    """Write the kit, by default for all assignments. `url` is where pip will find it."""
    require_pip_url(url)
    names = list(dict.fromkeys(assignments or course.assignments))
    publish(out, files := kit_files(course, names, url))
    added = [load_assignment(name, course.path) for name in names if name not in bundled()]
    return Kit(names, list(files), {each.name: _divide(each) for each in added})


def kit_files(
    course: Course, names: Sequence[str], url: str | None = None, with_hidden: bool = False
) -> dict[str, bytes]:
    """`with_hidden` is for a kit that students never see."""
    files: dict[str, bytes] = {}
    assignments = [load_assignment(name, course.path) for name in names]
    for each in assignments:
        own = _divide(each).public
        if with_hidden and each.materials.has(HIDDEN):
            own |= _inside(HIDDEN, each.materials.files(HIDDEN))
        files |= _inside(_folder_in_kit(each), own)
    if not with_hidden:
        course = _without_hidden_checks(course, assignments)
    files |= public_code(files)
    files["grader/grader.toml"] = _public_course(course, names)
    files["pyproject.toml"] = project_file(assignments)

    cuda = any(each.needs_gpu for each in assignments)
    values = {"names": names, "url": url, "cuda": cuda}
    for name in ("README.md", "Dockerfile", "install.sh"):
        files[name] = rendered(f"kit/{name}", **values)
    files[".devcontainer/devcontainer.json"] = rendered("kit/devcontainer.json", **values)
    # Git for Windows would give the scripts line ends that no shell reads.
    files[".gitattributes"] = b"* -text\n"
    files["SPECIFICATION.md"] = specification(course, names)
    for each in assignments:
        files |= _inside(f"starter/{each.name}", _starter(each, url))
    return files


def _inside(folder: str, files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}


def _without_hidden_checks(course: Course, assignments: Sequence[Assignment[Any]]) -> Course:
    tables = dict(course.assignments)
    for each in assignments:
        checks = tables[each.name].checks.items()
        public = {
            id: check for id, check in checks if not (check.hidden or id in each.hidden_checks)
        }
        if not any(check.enabled and check.weight for check in public.values()):
            raise UsageError(f"All checks of `{each.name}` are hidden, so a kit would have none.")
        tables[each.name] = tables[each.name].model_copy(update={"checks": public})
    return course.model_copy(update={"assignments": tables})


def _folder_in_kit(assignment: Assignment[Any]) -> str:
    if (name := assignment.name) in bundled():
        return f"reference/{bundled()[name]}"
    if not assignment.origin.entry:
        return f"reference/{FOLDER}/{name}"
    package, folder = top_package(assignment), assignment.materials.folder
    if list(getattr(importlib.import_module(package), "__path__", [])) != [str(folder)]:
        raise UsageError(
            f"A kit can hold `{name}` only if it is a top-level package of its own, with its "
            f"baseline beside its code. It is defined in {assignment.origin.module}."
        )
    return package


def _divide(assignment: Assignment[Any]) -> Division:
    name = assignment.name
    files = files_under(assignment.materials.folder)
    public = {n: each for n, each in files.items() if assignment.materials.is_public(n, each)}
    private = {files[path]: path for path in files.keys() - public.keys() if "/" in path}
    for path in with_suffix(public, *SOURCE_SUFFIXES, *assignment.suffixes):
        if (twin := private.get(public[path])) and not path.endswith("__init__.py"):
            raise UsageError(f"{name}'s {path} would be published, but is a copy of its {twin}.")
    return Division(public, sorted(files.keys() - public.keys()))


def _starter(assignment: Assignment[Any], url: str | None) -> dict[str, bytes]:
    name, is_public = assignment.name, assignment.materials.is_public
    files = {n: each for n, each in assignment.starter().items() if is_public(f"starter/{n}", each)}
    workflow = rendered("kit/check.yml", name=name, url=url, cuda=assignment.needs_gpu)
    return files | {".github/workflows/check.yml": workflow}


def _public_course(course: Course, names: Sequence[str]) -> bytes:
    """Return the kit's course file: every value, but no comments and nothing about our machines."""
    private: Any = {
        "path": True,
        "text": True,
        "defaults": True,
        "slurm": True,
        "assignments": {"__all__": {"slurm"}},
    }
    table = course.model_dump(exclude=private, exclude_none=True)
    defaults = bundled_course()
    table["assignments"] = {name: table["assignments"][name] for name in names}
    table["sandbox"] = defaults.sandbox.model_dump(mode="json", exclude={"apptainer_image"})
    table["fixing"] = {"seconds": 0}
    table["timing"] |= {"against": "baseline", "lock_folder": str(defaults.timing.lock_folder)}
    return tomli_w.dumps(table).encode()
