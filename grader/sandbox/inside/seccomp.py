"""Turns rules about system calls into a seccomp filter for this thread and its children."""

import ctypes
import errno
import os
import struct
from collections.abc import Sequence
from typing import NamedTuple

# What a call gets. FAIL is combined with an errno, and alone it pretends success.
ALLOW, NOTIFY, FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
NEW_LISTENER, WAIT_KILLABLE = 1 << 3, 1 << 5
SET_MODE_FILTER, PR_SET_SECCOMP, MODE_FILTER = 1, 22, 2
LOAD_WORD, AND, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
NUMBER_AT, ARCHITECTURE_AT, ARGUMENTS_AT = 0, 4, 16
FIRST_X32_CALL = 0x40000000

ARCHITECTURES = {"x86_64": 0xC000003E, "aarch64": 0xC00000B7}
# Each call's number on those two architectures.
CALLS = {
    "add_key": (248, 217),
    "bind": (49, 200),
    "connect": (42, 203),
    "fcntl": (72, 25),
    "fsopen": (430, 430),
    "getsockname": (51, 204),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "listen": (50, 201),
    "memfd_create": (319, 279),
    "mount": (165, 40),
    "mq_open": (240, 180),
    "msgget": (68, 186),
    "personality": (135, 92),
    "sched_setaffinity": (203, 122),
    "seccomp": (317, 277),
    "semget": (64, 190),
    "sendmmsg": (307, 269),
    "sendmsg": (46, 211),
    "sendto": (44, 206),
    "setsockopt": (54, 208),
    "shmget": (29, 194),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "timer_create": (222, 107),
    "userfaultfd": (323, 282),
}

Step = tuple[int, int, int, int]


class Argument(NamedTuple):
    """The argument at this position has this value, in the bits of the mask."""

    position: int
    value: int
    mask: int = 0xFFFFFFFF


class Rule(NamedTuple):
    """The first rule that fits a call decides. A call that none fits is allowed."""

    call: str
    action: int
    when: Sequence[Argument] = ()


def number(call: str) -> int:
    return CALLS[call][list(ARCHITECTURES).index(_machine())]


def install(rules: Sequence[Rule], flags: int = 0) -> int:
    """With NEW_LISTENER, returns the descriptor at which the calls marked NOTIFY arrive."""
    steps = [
        (LOAD_WORD, 0, 0, ARCHITECTURE_AT),
        (JUMP_IF_EQUAL, 1, 0, ARCHITECTURES[_machine()]),
        (RETURN, 0, 0, FAIL | errno.ENOSYS),
        (LOAD_WORD, 0, 0, NUMBER_AT),
        (JUMP_IF_AT_LEAST, 0, 1, FIRST_X32_CALL),
        (RETURN, 0, 0, FAIL | errno.ENOSYS),
        *(step for rule in rules for step in _steps(rule)),
        (RETURN, 0, 0, ALLOW),
    ]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    table = ctypes.create_string_buffer(struct.pack("HP", len(steps), ctypes.addressof(code)))
    libc = ctypes.CDLL(None, use_errno=True)
    if flags:
        result: int = libc.syscall(number("seccomp"), SET_MODE_FILTER, flags, table)
    else:
        result = libc.prctl(PR_SET_SECCOMP, ctypes.c_ulong(MODE_FILTER), table, None, None)
    if result < 0:
        raise OSError(ctypes.get_errno(), "the kernel refuses a seccomp filter")
    return result


def _steps(rule: Rule) -> list[Step]:
    """Build the filter from the end, since each test that fails jumps over all that follows."""
    steps = [(RETURN, 0, 0, rule.action)]
    for position, value, mask in rule.when:
        load = LOAD_WORD, 0, 0, ARGUMENTS_AT + 8 * position
        steps = [load, (AND, 0, 0, mask), (JUMP_IF_EQUAL, 0, len(steps), value), *steps]
    return [(LOAD_WORD, 0, 0, NUMBER_AT), (JUMP_IF_EQUAL, 0, len(steps), number(rule.call)), *steps]


def _machine() -> str:
    if (machine := os.uname().machine) not in ARCHITECTURES:
        raise SystemExit(f"only x86-64 and 64-bit Arm are supported, not {machine}")
    return machine
