"""`--sandbox user`: a separate user, for root in a container that cannot make namespaces.

Programs can read and write what is open to all users.
"""

import contextlib
import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from grader.sandbox import host
from grader.sandbox.backend import TRANSIENT_USERS, Channel, Spec, agent_command
from grader.sandbox.process import SECONDS_TO_LEAVE, ProcessChannel
from grader.util.errors import MachineError

OPEN_FOLDERS = ("/tmp", "/var/tmp", "/dev/shm")


class _UserChannel(ProcessChannel):
    def __init__(self, spec: Spec) -> None:
        self._user, self._scratch = _unused_id(), tempfile.mkdtemp(prefix="pargrade-")
        os.chown(self._scratch, self._user, self._user)
        argv = agent_command(
            host.python(), spec, user=self._user, limit_processes=True, host_scratch=self._scratch
        )
        super().__init__(argv, host.environment(spec))

    def close(self) -> str:
        said = super().close()
        # Without a namespace, a program can end the agent and so outlive it.
        deadline = time.monotonic() + SECONDS_TO_LEAVE
        while (left := _processes_of(self._user)) and time.monotonic() < deadline:
            for pid in left:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
        shutil.rmtree(self._scratch, ignore_errors=True)
        # Do this as that user, so that a link cannot turn it against another user's files.
        own = ["-mindepth", "1", "-maxdepth", "1", "-uid", str(self._user)]
        subprocess.run(
            ["find", *OPEN_FOLDERS, *own, "-exec", "rm", "-rf", "--", "{}", "+"],
            user=self._user,
            group=self._user,
            extra_groups=[],
            cwd="/",
            env={"PATH": os.defpath},
            stderr=subprocess.DEVNULL,
        )
        return said


def start(spec: Spec) -> Channel:
    if os.geteuid():
        raise MachineError("Only root can run programs as a separate user. Use `--sandbox bwrap`.")
    return _UserChannel(replace(spec, network_namespace=False))


def _unused_id() -> int:
    known = {entry.pw_uid for entry in pwd.getpwall()}
    while (user := secrets.choice(TRANSIENT_USERS)) in known or _processes_of(user):
        pass
    return user


def _processes_of(user: int) -> list[int]:
    """List the user's living processes. A container's first process may never reap dead ones."""
    found = []
    for path in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            status = path.read_bytes()
            if b"\nUid:\t%d\t" % user in status and b"\nState:\tZ" not in status:
                found.append(int(path.parent.name))
    return found
