"""A program's system call that waits for the agent's answer. See seccomp_unotify(2)."""

import contextlib
import errno
import fcntl
import os
import struct

from grader.sandbox.inside import seccomp

RECEIVE, SEND, ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
NOTICE, ANSWER, ADDITION = map(struct.Struct, ("QIIiIQ6Q", "QqiI", "QIIII"))
CONTINUE, AT_THIS_NUMBER = 1, 1


def listen(rules: list[seccomp.Rule]) -> int | None:
    """Installs the rules, unless the kernel cannot notify or already notifies another process."""
    # From Linux 5.19, a signal need not interrupt a call that the agent has half carried out.
    for flags in (seccomp.WAIT_KILLABLE, 0):
        with contextlib.suppress(OSError):
            return seccomp.install(rules, seccomp.NEW_LISTENER | flags)
    return None


def can_add_descriptors(listener: int) -> bool:
    """Whether the kernel has this Linux 5.9 feature. If so, it rejects only the made-up id."""
    try:
        fcntl.ioctl(listener, ADD_DESCRIPTOR, ADDITION.pack(0, 0, listener, 0, 0))
    except OSError as error:
        return error.errno == errno.ENOENT
    return True


class Call:
    def __init__(self, listener: int) -> None:
        """Wait for the next call."""
        notice = bytearray(NOTICE.size)
        fcntl.ioctl(listener, RECEIVE, notice)
        self._id, thread, _, self.number, _, _, *self.arguments = NOTICE.unpack(notice)
        self._listener, self._folder = listener, f"/proc/{thread}"

    def answer(self, value: int = 0, error: int = 0) -> None:
        fcntl.ioctl(self._listener, SEND, ANSWER.pack(self._id, value, -error, 0))

    def proceed(self) -> None:
        """Let the call run.

        It must be harmless with any arguments, as the program can alter them.
        """
        fcntl.ioctl(self._listener, SEND, ANSWER.pack(self._id, 0, 0, CONTINUE))

    def read(self, address: int, size: int) -> bytes:
        with open(f"{self._folder}/mem", "rb", 0) as memory:
            return os.pread(memory.fileno(), size, address)

    def write(self, address: int, content: bytes) -> None:
        with open(f"{self._folder}/mem", "r+b", 0) as memory:
            os.pwrite(memory.fileno(), content, address)

    def path(self, name: bytes) -> str:
        """Translate one of the program's paths into a path that the agent can use."""
        return os.path.join(self._folder, "cwd", os.fsdecode(name))

    def inode(self, descriptor: int) -> int:
        return os.stat(f"{self._folder}/fd/{descriptor}").st_ino

    def give(self, ours: int, flags: int, at: int | None = None) -> int:
        """Returns the program's number for our descriptor."""
        os.set_blocking(ours, not flags & os.O_NONBLOCK)
        where = 0 if at is None else AT_THIS_NUMBER
        addition = ADDITION.pack(self._id, where, ours, at or 0, flags & os.O_CLOEXEC)
        return int(fcntl.ioctl(self._listener, ADD_DESCRIPTOR, bytearray(addition)))

    def replace(self, descriptor: int, ours: int) -> None:
        with open(f"{self._folder}/fdinfo/{descriptor}") as facts:
            flags = int(facts.read().partition("flags:")[2].split()[0], 8)
        self.give(ours, flags, descriptor)
