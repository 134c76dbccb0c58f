"""What the agent gives up, for itself and its children, before any student code runs."""

import contextlib
import ctypes
import errno
import os
import re
import resource
import signal
from typing import Any

from grader.sandbox.inside import seccomp
from grader.sandbox.inside.binding import Binder
from grader.sandbox.inside.loopback import Loopback
from grader.sandbox.inside.seccomp import FAIL, Argument, Rule

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
PR_SET_NO_NEW_PRIVS = 38
STACK_BYTES = 8 << 20
USER_MAP, ALL_USERS = "/proc/self/uid_map", ["0", "0", "4294967295"]  # outside any namespace
F_SETSIG, AF_VSOCK = 10, 40
CURRENT_PERSONALITY, ADDR_NO_RANDOMIZE = 0xFFFFFFFF, 0x40000

RULES = [
    # A pretended success: programs that bind threads still work, but keep to their cores.
    Rule("sched_setaffinity", FAIL),
    Rule("io_uring_setup", FAIL | errno.ENOSYS),  # its kernel threads choose their own cores
    Rule("mount", FAIL | errno.EPERM),  # a private tmpfs would escape the disk limit
    Rule("fsopen", FAIL | errno.EPERM),
    Rule("add_key", FAIL | errno.EPERM),  # keyrings outlive the sandbox
    Rule("keyctl", FAIL | errno.EPERM),
    # What these create outlives the program, and could carry an answer to its next run.
    *(Rule(call, FAIL | errno.ENOSYS) for call in ("shmget", "semget", "msgget", "mq_open")),
    Rule("userfaultfd", FAIL | errno.ENOSYS),  # it could stall the agent's reading of memory
    Rule("timer_create", FAIL | errno.ENOSYS),  # it could send SIGCONT to a frozen program
    Rule("fcntl", FAIL | errno.EINVAL, [Argument(1, F_SETSIG)]),  # as could a file that we write
    # This socket family reaches a virtual machine's host, even from a network namespace.
    Rule("socket", FAIL | errno.EAFNOSUPPORT, [Argument(0, AF_VSOCK)]),
]
# Its pages would count against no limit. The GPU's driver is not known to work without it.
NO_MEMFD = Rule("memfd_create", FAIL | errno.ENOSYS)
# On Arm, ThreadSanitizer dies if it sees that addresses are random and may not change that. If it
# cannot see, it runs with them as they are.
NO_PERSONALITY = Rule("personality", FAIL | errno.EPERM)


def confine(settings: dict[str, Any]) -> tuple[Binder, Loopback | None]:
    os.sched_setaffinity(0, settings["cores"])
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (settings["file_bytes"],) * 2)
    # Ignore the grader's own limit, so that a large local array fares the same everywhere.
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
    loopback = Loopback(settings["scratch"][0]) if settings["private_loopback"] else None
    rules = RULES if settings["gpu"] else [*RULES, NO_MEMFD]
    seccomp.install(rules if _may_fix_addresses() else [*rules, NO_PERSONALITY])
    if loopback:
        loopback.shut_out_the_network()
    return binder, loopback


def _counted_apart() -> bool:
    """Whether a process limit counts only the sandbox, and not this user's other processes."""
    kernel = tuple(map(int, re.findall(r"\d+", os.uname().release)[:2]))
    if kernel < (5, 14) or not os.path.exists(USER_MAP):
        return False
    with open(USER_MAP) as users:
        return users.read().split() != ALL_USERS


def _may_fix_addresses() -> bool:
    """Whether address randomisation may be turned off. Docker's seccomp profile forbids it."""
    personality = ctypes.CDLL(None).personality
    current = personality(ctypes.c_ulong(CURRENT_PERSONALITY))
    if personality(ctypes.c_ulong(current | ADDR_NO_RANDOMIZE)) < 0:
        return False
    personality(ctypes.c_ulong(current))
    return True


def _prctl(option: int, value: int) -> None:
    arguments = [ctypes.c_ulong(each) for each in (value, 0, 0, 0)]
    if ctypes.CDLL(None, use_errno=True).prctl(option, *arguments):
        raise OSError(ctypes.get_errno(), f"prctl({option}) failed")
