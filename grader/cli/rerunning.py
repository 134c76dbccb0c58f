"""`check --watch`: running the command again whenever a hand-in's code is saved.

It polls, because a folder that Docker Desktop mounts from Windows sends no notifications. The
polling of watchfiles would miss a second save within one second, and leave a stale verdict.
"""

import subprocess
import sys
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NoReturn

from grader.cli.options import err
from grader.intake.names import is_text
from grader.intake.unpack import folder_entries

POLL_SECONDS, PAUSE_OVER_LOOK = 0.03, 4
MOST_ENTRIES = 50_000

State = dict[Path, tuple[int, int]]


def check_at_every_save(path: Path, suffixes: Sequence[str]) -> NoReturn:
    """Check the code after each save.

    A save ends the run in progress, whose verdict would be stale.
    """
    arguments = [each for each in sys.argv[2:] if each != "--watch"]
    # -P, since a student's random.py in this folder must not stand in for Python's.
    command = [sys.executable, "-P", "-m", "grader.cli.standby", "check", "--no-perf", *arguments]
    # In a session of its own, since Ctrl-C would break into its imports with a traceback.
    start = partial(
        subprocess.Popen, command, stdin=subprocess.PIPE, text=True, start_new_session=True
    )
    run, standby = start(), None
    try:
        while True:
            seen = _settled_state(path, suffixes)
            err.clear()
            assert run.stdin
            with run.stdin:
                run.stdin.write("\n")
            while _state_after_a_pause(path, suffixes) == seen:
                if not standby and run.poll() is not None:
                    err.print("\nWaiting for the next save. Ctrl-C ends this.", style="dim")
                    standby = start()
            _end(run)
            run, standby = standby or start(), None
    finally:
        for each in filter(None, (run, standby)):
            _end(each)


def _end(run: subprocess.Popen[str]) -> None:
    with run:
        run.kill()  # its sandbox ends with it
    err.show_cursor()  # its progress bar leaves the cursor hidden


def _state_after_a_pause(path: Path, suffixes: Sequence[str]) -> State:
    """Read the files' state and then pause, for longer if the folder is large."""
    started = time.monotonic()
    state = _state(path, suffixes)
    time.sleep(max(POLL_SECONDS, PAUSE_OVER_LOOK * (time.monotonic() - started)))
    return state


def _settled_state(path: Path, suffixes: Sequence[str]) -> State:
    """Wait until the files stop changing, since an editor may save in several steps."""
    before = None
    while (now := _state(path, suffixes)) != before:
        before = now
        time.sleep(POLL_SECONDS)
    return now


def _state(path: Path, suffixes: Sequence[str]) -> State:
    """Return the time and size of each code file. The grader's own output must start no check."""
    state = {}
    with suppress(OSError):  # a file that is being replaced; the next look finds it
        code = [path]
        if path.is_dir():
            names = (entry.name for entry in islice(folder_entries(path), MOST_ENTRIES))
            code = [path / name for name in names if is_text(name) or name.endswith((*suffixes,))]
        for file in filter(Path.exists, code):
            status = file.stat()
            state[file] = status.st_mtime_ns, status.st_size
    return state
