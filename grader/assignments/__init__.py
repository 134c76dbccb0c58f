"""Finding assignments: ours under reference/, a course's beside its file, and those of packages."""

import hashlib
import importlib
import sys
from dataclasses import dataclass
from functools import cache
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any

from grader.model.course import is_bundled, suggestion
from grader.util.errors import UsageError
from grader.util.locating import package_folder

if TYPE_CHECKING:
    from grader.assignments.base import Assignment

GROUP = "pargrade.assignments"
FOLDER, DEFINITION = "assignments", "assignment.py"
HIDDEN = "hidden"


@dataclass(frozen=True)
class Origin:
    """Where an assignment is defined: in a folder, or else at a package's entry point."""

    module: str
    folder: Path | None = None
    entry: EntryPoint | None = None

    def __str__(self) -> str:
        return str(self.folder or self.module)


@cache
def bundled() -> dict[str, str]:
    """The assignments that ship with the grader, each with its folder under reference/."""
    return {
        each.name.replace("_", "-"): each.name for each in _folders_in(package_folder("reference"))
    }


def course_folder(course_file: Path) -> Path:
    """Return the folder of a course's own assignments. A kit uses the bundled course file."""
    return (package_folder("reference") if is_bundled(course_file) else course_file.parent) / FOLDER


def installed(course_file: Path) -> dict[str, Origin]:
    """Find the bundled assignments, then the course's own, and then those of packages."""
    top = package_folder("reference")
    found = {n: Origin(f"reference.{each}.assignment", top / each) for n, each in bundled().items()}
    others = [(each.name, _in_course(each)) for each in _folders_in(course_folder(course_file))]
    others += [(entry.name, Origin(entry.module, entry=entry)) for entry in _entry_points()]
    for name, origin in others:
        if (first := found.setdefault(name, origin)).module != origin.module:
            raise UsageError(
                f"{first} and {origin} both define the assignment `{name}`. Rename one."
            )
    return found


@cache
def load_assignment(name: str, course_file: Path) -> "Assignment[Any]":
    if not (origin := (known := installed(course_file)).get(name)):
        raise UsageError(
            f"There is no assignment `{name}`{suggestion(name, known)}. "
            f"Choose from {', '.join(known)}."
        )
    return defined_by(name, origin)


@cache
def defined_by(name: str, origin: Origin) -> "Assignment[Any]":
    from grader.assignments.base import Assignment
    from grader.assignments.mistakes import AuthorError, authors_code

    where = str(origin.folder / DEFINITION if origin.folder else origin)
    try:
        with authors_code(where):
            found = (
                origin.entry.load()
                if origin.entry
                else getattr(_import(origin), "ASSIGNMENT", None)
            )
            if not isinstance(found, Assignment):
                raise AuthorError(
                    where, "ASSIGNMENT must be an assignment object, as in `Matmul()`"
                )
            if found.name != name:
                raise found.mistake(
                    "name", f"`name` must be `{name}`, like its folder or entry point"
                )
            if (found.materials.folder / HIDDEN / "checks.py").is_file():
                package = sys.modules[type(found).__module__].__package__
                found.add_checks(
                    checks := importlib.import_module(f"{package}.{HIDDEN}.checks").CHECKS
                )
                found.hidden_checks = {each.id for each in checks}
    except AuthorError as error:
        raise UsageError(f"The assignment `{name}` fails. {error}") from error
    found.origin = origin
    return found


def _import(origin: Origin) -> ModuleType:
    """A course's folder becomes a package, so that its modules can import each other with a dot."""
    package = origin.module.rpartition(".")[0]
    if "." not in package:
        sys.modules.setdefault(package, ModuleType(package)).__path__ = [str(origin.folder)]
    return importlib.import_module(origin.module)


def _in_course(folder: Path) -> Origin:
    digest = hashlib.sha256(bytes(folder.resolve())).hexdigest()[:12]
    return Origin(f"pargrade_assignment_{digest}.assignment", folder)


def _folders_in(top: Path) -> list[Path]:
    return sorted(path.parent for path in top.glob(f"[!.]*/{DEFINITION}"))


@cache
def _entry_points() -> list[EntryPoint]:
    return list(entry_points(group=GROUP))
