"""One running program, watched until it ends, pauses or passes a limit."""

import contextlib
import ctypes
import fcntl
import os
import select
import signal
import subprocess
import time
from typing import Any

from grader.sandbox.inside import family
from grader.sandbox.inside.binding import Binder
from grader.sandbox.inside.deadline import Deadline, EmptyInput
from grader.sandbox.inside.scratch import STDIN, Scratch

# The checks are this far apart, so that they do not disturb a timed run.
WATCH_SECONDS = 0.05
GRADER_PIPE = 0
PIDFD_OPEN = 434
PIPE_BYTES = 1 << 20
# This much of each stream is kept after a program exceeds a limit, just for quoting.
KEPT_BYTES = 1 << 16


class Supervised:
    def __init__(self, scratch: Scratch, job: dict[str, Any]) -> None:
        self.scratch = scratch
        self.bound = False
        self.paused = self._fifo("paused.fifo") if job["pauses"] else None
        self.go = self._fifo("go.fifo") if job["pauses"] else None
        (stdout, stdout_end), (stderr, stderr_end) = os.pipe(), os.pipe()
        self.streams = {stdout: "stdout", stderr: "stderr"}
        for stream in self.streams:
            os.set_blocking(stream, False)
            with contextlib.suppress(OSError):
                fcntl.fcntl(stream, fcntl.F_SETPIPE_SZ, PIPE_BYTES if job["pauses"] else 1 << 16)
        os.chdir(scratch.work)
        self.input = EmptyInput(os.path.join(scratch.roots[0], "stdin"))
        self.given_input = os.open(STDIN, os.O_RDONLY) if os.path.exists(STDIN) else None
        environment = {**os.environ, "HOME": scratch.roots[0], "TMPDIR": scratch.roots[0]}
        assignments = [f"{name}={value}" for name, value in job["env"].items()]
        self.started = time.monotonic()
        # Through `env`, a program that cannot start is an ordinary failure with a message.
        # Not os.posix_spawn, which cannot start a session in the Pythons of conda and uv.
        self._process = subprocess.Popen(
            ["/usr/bin/env", *assignments, *job["argv"]],
            env=environment,
            stdin=self.given_input or self.input.file,
            stdout=stdout_end,
            stderr=stderr_end,
            close_fds=False,  # none is inheritable, and closing them all can be slow
            start_new_session=True,
        )
        self.pid = self._process.pid
        os.close(stdout_end)
        os.close(stderr_end)
        # Not every build of Python has os.pidfd_open.
        self.exited: int = ctypes.CDLL(None).syscall(PIDFD_OPEN, self.pid, 0)
        if self.exited < 0:
            raise SystemExit("this kernel has no pidfd_open, which came with Linux 5.3")

    def bind(self, binder: Binder, what: str | None) -> None:
        if what == "grandchildren":
            binder.bind([pid for own in family.children(self.pid) for pid in family.children(own)])
        elif what:
            binder.bind(family.threads() if what == "threads" else family.children(self.pid))
        elif self.bound:
            binder.release(family.threads())
        self.bound = bool(what)

    def resume(self) -> None:
        assert self.go is not None
        # Do this first, since the threads that wake may take this process's core.
        os.write(self.go, b"g")
        self.started = time.monotonic()
        family.signal_all(signal.SIGCONT)

    def watch(self, job: dict[str, Any]) -> tuple[dict[str, Any], dict[str, bytes]]:
        limits, deadline = job["limits"], Deadline(job, self.scratch, self.input)
        printed = {name: bytearray() for name in self.streams.values()}
        # Waking this process for each line would slow a short timed run down. The pipes can wait.
        unread = [] if self.paused is None else list(self.streams)
        watched = [GRADER_PIPE, self.exited]
        watched += self.streams if self.paused is None else [self.paused]
        next_look = self.started + WATCH_SECONDS
        ending, status, memory = None, 0, 0
        while ending is None:
            ready = select.select(watched, [], [], max(0, next_look - time.monotonic()))[0]
            now = time.monotonic()
            if GRADER_PIPE in ready:
                raise EOFError  # the grader never writes during a job, so it is gone
            if unread and ready != [self.paused]:
                watched, ready, unread = watched + unread, ready + unread, []
            for stream in self.streams.keys() & ready:
                if not _drain(stream, printed[self.streams[stream]], limits["output_bytes"]):
                    watched.remove(stream)
            if sum(map(len, printed.values())) > limits["output_bytes"]:
                ending = "output_limit"
            elif self.exited in ready:
                _, raw_status, used = os.wait4(self.pid, 0)
                status, memory = os.waitstatus_to_exitcode(raw_status), used.ru_maxrss * 1024
                ending = self._exceeded(limits, 0, memory) or "exited"
            elif self.paused is not None and self.paused in ready:
                os.read(self.paused, 1)
                # Frozen, it can neither outgrow its limits nor slow down the reference's turn.
                family.signal_all(signal.SIGSTOP)
                for stream, name in self.streams.items():
                    _drain(stream, printed[name], limits["output_bytes"])
                ending = self._exceeded(limits, *family.usage()) or "paused"
            elif now >= next_look:
                next_look = now + WATCH_SECONDS
                ending = self._exceeded(limits, *family.usage())
                ending = ending or deadline.passed()
        if ending == "exited" and status:
            # A fork loop that dies of its first refusal is over before the next look.
            ending = self._exceeded(limits, *family.usage()) or ending
        deadline.clock.stop()
        report = {"ending": ending, "status": status, "seconds": now - self.started}
        report |= {"counted": deadline.clock.counted, "paused": deadline.clock.paused}
        report |= {"excused": deadline.excused, "read_input": self.input.was_read()}
        report["incidents"] = ["ran_own_programs"] if deadline.stopped_own_programs else []
        kept = None if ending in ("exited", "paused") else KEPT_BYTES
        return report, {name: bytes(text[:kept]) for name, text in printed.items()}

    def end(self) -> bool:
        """End the program, and return whether any of its processes was still alive."""
        alive = family.end_all()
        self._process.poll()  # or subprocess would wait for this id later, when another has it
        inputs = self.input.file, self.given_input
        for descriptor in (self.exited, self.paused, self.go, *inputs, *self.streams):
            if descriptor is not None:
                os.close(descriptor)
        return alive

    def _exceeded(self, limits: dict[str, Any], threads: int, memory: int) -> str | None:
        if threads > limits["processes"]:
            return "process_limit"
        if memory > limits["memory_bytes"]:
            return "out_of_memory"
        if self.scratch.used_bytes() > limits["disk_bytes"]:
            return "disk_limit"
        return None

    def _fifo(self, name: str) -> int:
        path = os.path.join(self.scratch.work, name)
        os.mkfifo(path)
        return os.open(path, os.O_RDWR | os.O_NONBLOCK)


def _drain(stream: int, text: bytearray, most_bytes: int) -> bool:
    """Read what is waiting, up to one byte past the limit. False once the stream has closed."""
    with contextlib.suppress(BlockingIOError):
        while len(text) <= most_bytes:
            piece = os.read(stream, min(1 << 16, most_bytes + 1 - len(text)))
            if not piece:
                return False
            text += piece
    return True
