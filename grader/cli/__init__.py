"""The front ends on a command line: `grader`, the pytest plugin and Gradescope's entry point.

pytest loads this package in every project, so it imports no library until `main` runs.
"""

import atexit
import gc
import io
import signal
import sys
import traceback

from grader.util.canvas_token import take_canvas_token
from grader.util.errors import GraderError
from grader.util.installing import STAFF_LIBRARIES, pip_install
from grader.util.text import printable

OBJECTS_BETWEEN_COLLECTIONS = 50_000


def main() -> None:
    # Otherwise a fifth of a short check goes into looking for garbage among the imports.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)
    from grader.cli.ci import guard_the_log
    from grader.cli.commands import app

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a name may not fit the terminal's encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    guard_the_log()
    take_canvas_token()
    try:
        app(prog_name="grader")
    except GraderError as error:
        print(f"grader: {printable(str(error))}", file=sys.stderr)
        sys.exit(error.exit_status)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and error.name in STAFF_LIBRARIES:
            remedy = pip_install(*STAFF_LIBRARIES)
            print(
                f"grader: this command needs libraries that the students' kit leaves out. "
                f"Install them with: {remedy}",
                file=sys.stderr,
            )
            sys.exit(GraderError.exit_status)
        traceback.print_exc()
        print(
            "grader: the grader or the assignment's code is at fault, not the submission.",
            file=sys.stderr,
        )
        sys.exit(GraderError.exit_status)
