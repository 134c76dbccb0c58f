"""When a program's time is up, which depends on what it is seen to do."""

import os
import signal
from typing import Any

from grader.sandbox.inside import family
from grader.sandbox.inside.clock import Clock
from grader.sandbox.inside.scratch import Scratch

# A program that has met the end of its input and still runs is most likely asking again.
SHARE_AFTER_READING = 0.3
COMPILING = "compiling."
# A timed run is usually over within this share of its limit.
QUIET_SHARE = 0.1


class EmptyInput:
    """An empty file, whose access time tells whether anything tried to read it."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.file = os.open(path, os.O_RDONLY | os.O_CREAT, 0o444)
        os.utime(self.file, (0, 0))

    def was_read(self) -> bool:
        return os.fstat(self.file).st_atime != 0


class Deadline:
    def __init__(self, job: dict[str, Any], scratch: Scratch, stdin: EmptyInput) -> None:
        self._job, self._scratch, self._stdin = job, scratch, stdin
        self.clock = Clock(QUIET_SHARE * job["limits"]["seconds"] if job["pauses"] else 0)
        self._in_own_programs = self._since_reading = 0.0
        self.excused = 0.0
        self.stopped_own_programs = False

    def passed(self) -> str | None:
        """Return the reason to end the program now, if there is one."""
        lately = self.clock.look()
        limit, grace = self._job["limits"]["seconds"], self._job["grace"]
        if self._job["own_programs_seconds"] is not None:
            self._stop_own_programs(lately)
        elif self.excused < grace and self._scratch.holds(COMPILING):
            self.excused = min(grace, self.excused + lately)
        elif self._stdin.was_read():
            self._since_reading += lately
            if self._since_reading > SHARE_AFTER_READING * limit:
                return "reads_input"
        if self.clock.counted - self.excused > limit:
            return "timeout"
        return "starved" if self.clock.waited > self._job["longest_wait"] else None

    def _stop_own_programs(self, lately: float) -> None:
        """Stop only the programs that a build has made, so that its other targets go on."""
        if running := family.running_from(self._scratch.roots[0]):
            self._in_own_programs += lately
            if self._in_own_programs > self._job["own_programs_seconds"]:
                family.signal_each(running, signal.SIGKILL)
                self.stopped_own_programs = True
