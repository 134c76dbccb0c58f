"""What the agent gives up, for itself and its children, before any student code runs."""

import contextlib
import ctypes
import errno
import os
import re
import resource
import signal
import struct
from typing import Any

from grader.sandbox.inside.binding import Binder

PR_SET_DUMPABLE = 4
PR_SET_SECCOMP = 22
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
SECCOMP_MODE_FILTER = 2
STACK_BYTES = 8 << 20
USER_MAP, ALL_USERS = "/proc/self/uid_map", ["0", "0", "4294967295"]  # outside any namespace

LOAD_WORD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x15, 0x35, 0x06
ALLOW, RETURN_ERRNO = 0x7FFF0000, 0x00050000
FIRST_X32_CALL = 0x40000000

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each call's number on those two architectures, and the errno that it answers with.
INTERCEPTED_CALLS = {
    # A pretended success: programs that bind threads still work, but keep to their cores.
    "sched_setaffinity": ((203, 122), 0),
    "io_uring_setup": ((425, 425), errno.ENOSYS),  # its kernel threads choose their own cores
    "mount": ((165, 40), errno.EPERM),  # a private tmpfs would escape the disk limit
    "fsopen": ((430, 430), errno.EPERM),
    "add_key": ((248, 217), errno.EPERM),  # keyrings outlive the sandbox
    "keyctl": ((250, 219), errno.EPERM),
    # What these create outlives the program, and could carry an answer to its next run.
    "shmget": ((29, 194), errno.ENOSYS),
    "semget": ((64, 190), errno.ENOSYS),
    "msgget": ((68, 186), errno.ENOSYS),
    "mq_open": ((240, 180), errno.ENOSYS),
    "userfaultfd": ((323, 282), errno.ENOSYS),  # it could stall the agent's reading of memory
    "timer_create": ((222, 107), errno.ENOSYS),  # it could send SIGCONT to a frozen program
}
# Its pages would count against no limit. The GPU's driver is not known to work without it.
MEMFD_CREATE = (319, 279), errno.ENOSYS
FCNTL, F_SETSIG = (72, 25), 10  # and so could a file that the agent writes


def confine(settings: dict[str, Any]) -> Binder:
    os.sched_setaffinity(0, settings["cores"])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (settings["file_bytes"],) * 2)
    # Whatever the grader's shell allows, so that a large local array fares the same everywhere.
    with contextlib.suppress(ValueError):
        most = resource.getrlimit(resource.RLIMIT_STACK)[1]
        resource.setrlimit(resource.RLIMIT_STACK, (STACK_BYTES, most))
    if settings["processes"] and (settings["user"] or _counted_apart()):
        resource.setrlimit(resource.RLIMIT_NPROC, (settings["processes"],) * 2)
    # If the machine runs out of memory, the kernel should end a program and not the grader.
    with contextlib.suppress(OSError), open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    if user := settings["user"]:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    # Process 1 is deaf to every signal from inside for which it has no handler.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Student code has the agent's user id. This closes the agent's memory and pipes to it.
    _prctl(PR_SET_DUMPABLE, 0)
    _prctl(PR_SET_CHILD_SUBREAPER, 1)
    _prctl(PR_SET_NO_NEW_PRIVS, 1)
    binder = Binder(settings["cores"])
    _intercept_calls([*INTERCEPTED_CALLS.values(), *([] if settings["gpu"] else [MEMFD_CREATE])])
    return binder


def _counted_apart() -> bool:
    """If not, a limit on processes would count all that this user runs outside the sandbox too."""
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if kernel < (5, 14) or not os.path.exists(USER_MAP):
        return False
    with open(USER_MAP) as users:
        return users.read().split() != ALL_USERS


def _intercept_calls(calls: list[tuple[tuple[int, int], int]]) -> None:
    machine = os.uname().machine
    if machine not in ARCHITECTURES:
        raise SystemExit(f"only x86-64 and 64-bit Arm are supported, not {machine}")
    column = list(ARCHITECTURES).index(machine)
    program = [
        (LOAD_WORD, 0, 0, 4),
        (JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[machine]),
        (RETURN, 0, 0, RETURN_ERRNO | errno.ENOSYS),
        (LOAD_WORD, 0, 0, 0),
        (JUMP_IF_AT_LEAST, 0, 1, FIRST_X32_CALL),
        (RETURN, 0, 0, RETURN_ERRNO | errno.ENOSYS),
    ]
    for numbers, answer in calls:
        program += [(JUMP_IF_EQUAL, 0, 1, numbers[column]), (RETURN, 0, 0, RETURN_ERRNO | answer)]
    program += [
        (JUMP_IF_EQUAL, 0, 3, FCNTL[column]),
        (LOAD_WORD, 0, 0, 24),  # the second argument
        (JUMP_IF_EQUAL, 0, 1, F_SETSIG),
        (RETURN, 0, 0, RETURN_ERRNO | errno.EINVAL),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in program))
    table = ctypes.create_string_buffer(struct.pack("HP", len(program), ctypes.addressof(code)))
    _prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, ctypes.addressof(table))


def _prctl(option: int, first: int, second: int = 0) -> None:
    arguments = [ctypes.c_ulong(value) for value in (first, second, 0, 0)]
    if ctypes.CDLL(None, use_errno=True).prctl(option, *arguments):
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")
