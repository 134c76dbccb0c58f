"""A run's own course, and where its file is after the two have been copied to another place."""

import logging
import os
from pathlib import Path

from grader.classroom.register import Register
from grader.model.course import Course, bundled_path, is_bundled, parse_course, read_course_file

log = logging.getLogger(__name__)


def pinned(course: Course, run: Path) -> dict[str, str | None]:
    """Return the course's fields for the register.

    A missing file's path is kept, in case it returns.
    """
    fields: dict[str, str | None] = {
        "course": str(course.path),
        "course_text": course.text,
        "course_defaults": course.defaults,
    }
    if os.path.exists(course.path):
        way = os.path.relpath(course.path.parent.resolve() / course.path.name, run.resolve())
        fields["course_from_run"] = None if is_bundled(course.path) else way
    return fields


def own_course(register: Register, run: Path) -> Course:
    return parse_course(register.course_text, _file(register, run), register.course_defaults)


def reread(course: Course, config: Path | None) -> Course:
    """Read the course file as it is now, over the defaults that the run began with."""
    path = config or course.path
    if not (config or os.path.exists(path)):
        log.warning(
            "%s is gone, so the run uses its own copy of it. To use another, give --config.", path
        )
        return course
    text = read_course_file(path)
    if is_bundled(path) and not config and text != course.text:
        log.warning("The run keeps its own course. To take the bundled one, give --config %s", path)
        return course
    return parse_course(text, path, course.defaults)


def _file(register: Register, run: Path) -> Path:
    if not register.course_from_run:
        return bundled_path()
    near, known = os.path.normpath(run.resolve() / register.course_from_run), register.course
    if not os.path.isfile(near) or (os.path.exists(known) and os.path.samefile(near, known)):
        return Path(known)
    if Path(near).read_text(encoding="utf-8-sig", errors="replace") != register.course_text:
        log.warning("The run keeps its own course. To take %s, give it to --config.", near)
        return Path(known)
    log.warning("The run has moved, and its course file is now %s.", near)
    return Path(near)
