"""Where a run's course file is, also after the two have been copied to another machine."""

import logging
import os
from pathlib import Path

from grader.course import Course, is_bundled
from grader.gradebook.register import Register

log = logging.getLogger(__name__)


def origin_of(course: Course, run: Path) -> dict[str, str | None]:
    """The register's fields. If the file is gone, the way to it is kept for when it is back."""
    origin: dict[str, str | None] = {"course": str(course.path), "course_text": course.text}
    if os.path.exists(course.path):
        way = os.path.relpath(course.path.parent.resolve() / course.path.name, run.resolve())
        origin["course_from_run"] = None if is_bundled(course.path) else way
    return origin


def followed(register: Register, run: Path) -> Register:
    if not register.course_from_run:
        return register
    near, known = os.path.normpath(run.resolve() / register.course_from_run), register.course
    if not os.path.isfile(near) or (os.path.exists(known) and os.path.samefile(near, known)):
        return register
    log.warning("The run has moved, and its course file is now %s.", near)
    return register.model_copy(update={"course": near})
