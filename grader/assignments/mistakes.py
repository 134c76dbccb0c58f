"""An author's mistakes. Each is reported with its file and line, and is never a student's zero."""

import inspect
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from grader.util.errors import MachineError

OURS = str(Path(__file__).parents[1])
LIBRARIES = tuple({sysconfig.get_path(name) for name in ("stdlib", "platlib", "purelib")})


class AuthorError(MachineError):
    """A mistake in an assignment's definition. During grading, it leaves the marks pending."""

    def __init__(self, where: str, problem: str = "") -> None:
        super().__init__(f"{where}: {problem}" if problem else where)


def caller() -> str:
    """Return the file and line in the author's code that called the grader."""
    frames = reversed(traceback.extract_stack())
    frame = next(each for each in frames if not each.filename.startswith((OURS, "<")))
    return f"{frame.filename}:{frame.lineno}"


def defined_at(thing: Callable[..., Any] | type, attribute: str = "") -> str:
    """Return the file and line of a function, a class, or a class's attribute."""
    if isinstance(thing, type):
        thing = next((each for each in thing.__mro__ if attribute in vars(each)), thing)
    try:
        (lines, first), file = inspect.getsourcelines(thing), inspect.getsourcefile(thing)
    except (OSError, TypeError):
        return repr(thing)
    words = (line.replace("=", " ").replace(":", " ").split()[:1] for line in lines)
    return f"{file}:{first + next((at for at, w in enumerate(words) if w == [attribute]), 0)}"


@contextmanager
def authors_code(fallback: str) -> Iterator[None]:
    """Turns what is raised in it into an AuthorError at the author's innermost line."""
    try:
        yield
    except AuthorError:
        raise
    except SyntaxError as error:
        raise AuthorError(f"{error.filename}:{error.lineno}", f"SyntaxError: {error.msg}") from None
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if not each.filename.startswith((OURS, "<"))]
        # An installed assignment lies among the libraries, so then the first frame is its own.
        outside = [each for each in own if not each.filename.startswith(LIBRARIES)]
        named = [each for each in own if fallback.startswith(each.filename)]
        frame = next(
            reversed([*named, *(each for each in outside if Path(each.filename).is_file())]), None
        )
        where = f"{frame.filename}:{frame.lineno}" if frame else fallback
        raise AuthorError(where, f"{type(error).__name__}: {error}") from error
