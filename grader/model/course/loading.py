"""Reading a course file, laying it over the defaults, and naming its mistakes."""

import difflib
import logging
import os
import tomllib
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from grader.model.course.settings import Allocation, Course, Table
from grader.util.errors import UsageError

FILE_NAME = "grader.toml"
MAX_FILE_BYTES = 1 << 20
# An assignment's own tables of these names are laid over the top-level ones.
SHARED = ("sections", "limits", "rubric", "deadline", "slurm")

log = logging.getLogger(__name__)


def load_course(path: Path | None = None) -> Course:
    """The given file, else the nearest grader.toml, over the bundled defaults."""
    path = path or nearest_course_file() or bundled_path()
    return parse_course(read_course_file(path), path)


def parse_course(text: str, path: Path, pinned_defaults: str = "") -> Course:
    """Parse a course file. A run passes its original defaults, so upgrades change no grade."""
    bundled = pinned_defaults or read_course_file(bundled_path())
    own, defaults = _parsed(text, path), _parsed(bundled, bundled_path())
    origin = {"path": path.absolute(), "text": text, "defaults": bundled}
    for key in origin.keys() & own:
        raise mistake(path, key, "unknown key")
    table = _merged(defaults, own)
    shared = {name: table[name] for name in SHARED if name in table}
    if isinstance(assignments := table.get("assignments"), dict):
        table["assignments"] = {name: _merged(shared, each) for name, each in assignments.items()}
    try:
        course = Course.model_validate(table | origin)
    except ValidationError as error:
        raise UsageError("\n".join(_explain(path, error, defaults))) from None
    if course.sandbox.name not in ("bwrap", "docker", "apptainer", "user"):
        raise mistake(path, "sandbox.name", 'must be "bwrap", "docker", "apptainer" or "user"')
    for folder in course.sandbox.toolchains:
        if not folder.is_absolute():
            raise mistake(path, "sandbox.toolchains", f"{folder} is not an absolute path")
    if not course.timing.lock_folder.is_absolute():
        raise mistake(path, "timing.lock_folder", "must be an absolute path")
    image = course.path.parent / os.path.expanduser(course.sandbox.apptainer_image)
    sandbox = course.sandbox.model_copy(update={"apptainer_image": image})
    return course.model_copy(update={"sandbox": sandbox})


def bundled_course() -> Course:
    return load_course(bundled_path())


def is_bundled(path: Path) -> bool:
    return path == bundled_path()


def mistake(path: Path, key: str, problem: str) -> UsageError:
    return UsageError(f"{path}: {key}: {problem}")


def suggestion(word: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(word, list(known), n=1)
    return f" (did you mean {close[0]}?)" if close else ""


def nearest_course_file(hand_ins: Collection[Path] = ()) -> Path | None:
    """Find the nearest grader.toml. One inside a hand-in is the student's, and is skipped."""
    tops = {each.resolve() for each in hand_ins}
    for path in filter(
        Path.is_file, (each / FILE_NAME for each in (Path.cwd(), *Path.cwd().parents))
    ):
        if tops.isdisjoint(path.parents):
            return path
        log.warning("%s is part of the hand-in, and so is not read.", path)
    return None


def bundled_path() -> Path:
    in_wheel = Path(__file__).parents[2] / FILE_NAME
    return in_wheel if in_wheel.exists() else in_wheel.parent.with_name(FILE_NAME)


def read_course_file(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise UsageError(f"{path}: a course file may hold at most 1 MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise UsageError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path}: not UTF-8 text; save it as UTF-8") from None


def _parsed(text: str, path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UsageError(f"{path}: not valid TOML: {error}") from None


def _merged(base: Any, changes: Any) -> Any:
    if not (isinstance(base, Mapping) and isinstance(changes, Mapping)):
        return changes
    return {**base, **{key: _merged(base.get(key), value) for key, value in changes.items()}}


def _explain(path: Path, error: ValidationError, defaults: dict[str, Any]) -> list[str]:
    problems: dict[tuple[str, ...], str] = {}
    for problem in error.errors():
        key = tuple(map(str, problem["loc"]))
        if key[0] == "assignments" and key[2:] in problems:
            continue  # inherited from the top level, where it has been reported
        if problem["type"] == "extra_forbidden":
            known = {name for table in Table.__subclasses__() for name in table.model_fields}
            hint = suggestion(key[-1], known - {key[-1]})
            if key[-2:-1] == ("slurm",) and key[-1] in Allocation.model_fields:
                hint = " (it belongs in slurm.checking or slurm.timing)"
            problems[key] = f"unknown key{hint}"
        elif problem["type"] == "missing":
            # A misspelt table is a new one, which lacks what the defaults would have supplied.
            siblings = defaults
            for name in key[:-2]:
                siblings = siblings.get(name, {})
            if len(key) > 2 and key[-2] not in siblings and (hint := suggestion(key[-2], siblings)):
                problems[key[:-1]] = f"unknown {key[-3].removesuffix('s')}{hint}"
            else:
                problems[key] = "missing"
        elif problem["type"] == "value_error":
            problems[key] = problem["msg"].removeprefix("Value error, ")
        elif problem["type"] == "datetime_type":
            problems[key] = "should be a date and time without quotes, as in 2031-10-03T23:59:00"
        elif problem["type"] in ("model_type", "dict_type"):
            problems[key] = f"should be a table, not {problem['input']!r}"
        else:
            problems[key] = f"{problem['msg'].removeprefix('Input ')}, not {problem['input']!r}"
    return [str(mistake(path, ".".join(key), text)) for key, text in problems.items()]
