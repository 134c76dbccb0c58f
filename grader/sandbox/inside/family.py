"""The agent's descendants: what they use, and ending them."""

import contextlib
import os
import re
import resource
import signal
import time
from collections.abc import Iterable
from typing import NamedTuple

FIELDS = re.compile(rb"^(PPid|Threads|RssAnon|RssShmem):\s+(\d+)", re.MULTILINE)
CONNECTION_COUNTERS = (b"AttemptFails", b"OutNoRoutes")
TICK = 1 / os.sysconf("SC_CLK_TCK")
REAPED_TICKS = slice(13, 15)  # cutime and cstime, among the fields after a process's name


class Thread(NamedTuple):
    ready: bool = False
    """It runs, or waits for a core."""
    stopped: bool = False
    sleeps: int = -1
    ready_seconds: float = 0.0
    """For how long it has been ready. 0 if the kernel does not say."""
    blocked: bool = False
    """It waits for the kernel, as for a disk or for memory that was swapped out."""


def usage() -> tuple[int, int]:
    """Threads and bytes of memory. Mapped files are left out, since ranks share their libraries."""
    members = _descendants().values()
    threads = sum(fields.get(b"Threads", 1) for fields in members)
    kilobytes = sum(fields.get(b"RssAnon", 0) + fields.get(b"RssShmem", 0) for fields in members)
    return threads, kilobytes * 1024


def cpu_seconds() -> float:
    """Return the CPU time of all descendants so far, living or not."""
    return _cpu_seconds(_descendants())


def threads() -> list[int]:
    return _threads(_descendants())


def activity() -> tuple[float, dict[int, Thread]]:
    """Return the descendants' CPU seconds so far, and what each of their threads is doing."""
    pids, found = _descendants(), {}
    for number in _threads(pids):
        with contextlib.suppress(OSError):
            found[number] = _thread(number)
    return _cpu_seconds(pids), found


def children(parent: int) -> list[int]:
    return sorted(pid for pid, fields in _descendants().items() if fields[b"PPid"] == parent)


def newest_id() -> bytes:
    """Return the newest process id, which changes whenever a thread or process starts."""
    with open("/proc/loadavg", "rb") as file:
        return file.read().split()[-1]


def peek(pid: int, addresses: list[int], size: int) -> bytes:
    """Read pieces of a descendant's memory. Raise OSError if they do not exist."""
    if pid not in _descendants():
        raise ProcessLookupError("no such process")
    with open(f"/proc/{pid}/mem", "rb", 0) as memory:
        return b"".join(os.pread(memory.fileno(), size, address) for address in addresses)


def poke(places: list[tuple[int, int]], content: bytes) -> None:
    """Write at each address of each descendant. Raise OSError if one does not exist."""
    for pid, address in places:
        if pid not in _descendants():
            raise ProcessLookupError("no such process")
        with open(f"/proc/{pid}/mem", "r+b", 0) as memory:
            if os.pwrite(memory.fileno(), content, address) != len(content):
                raise OSError("no such memory")


def running_from(folder: str) -> list[int]:
    """Return the descendants whose executable lies in this folder."""
    found = []
    for pid in _descendants():
        with contextlib.suppress(OSError):
            if os.readlink(f"/proc/{pid}/exe").startswith(f"{folder}/"):
                found.append(pid)
    return found


def failed_connections() -> int:
    """Count the connections in this network namespace that TCP refused or that had no route."""
    counters: list[bytes] = []
    with contextlib.suppress(OSError), open("/proc/net/snmp", "rb") as file:
        rows = [line.split() for line in file]
        for names, values in zip(rows[::2], rows[1::2], strict=False):
            pairs = zip(names, values, strict=False)
            counters += (value for name, value in pairs if name in CONNECTION_COUNTERS)
    return sum(map(int, counters))


def end_all() -> bool:
    """End all descendants, and return whether any was still alive."""
    alive = False
    while True:
        try:
            if os.waitpid(-1, os.WNOHANG)[0]:
                continue
        except ChildProcessError:
            return alive
        alive = True
        signal_all(signal.SIGKILL)
        os.waitpid(-1, 0)


def signal_all(number: int) -> None:
    # Process 1 can signal its whole namespace at once, which no fork loop outruns.
    signal_each([-1] if os.getpid() == 1 else list(_descendants()), number)


def signal_each(targets: list[int], number: int) -> None:
    for target in targets:
        with contextlib.suppress(ProcessLookupError):
            os.kill(target, number)


def _cpu_seconds(pids: Iterable[int]) -> float:
    ended = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = ended.ru_utime + ended.ru_stime
    for pid in pids:
        with contextlib.suppress(OSError):
            seconds += time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid returns
            reaped = _read(f"/proc/{pid}/stat").rpartition(b")")[2].split()[REAPED_TICKS]
            seconds += sum(map(int, reaped)) * TICK
    return seconds


def _threads(pids: Iterable[int]) -> list[int]:
    found: list[int] = []
    for pid in pids:
        with contextlib.suppress(OSError):
            found += map(int, os.listdir(f"/proc/{pid}/task"))
    return sorted(found)


def _thread(number: int) -> Thread:
    folder = f"/proc/{number}/task/{number}"
    status, nanoseconds = _read(f"{folder}/status"), 0
    with contextlib.suppress(OSError, ValueError):  # a kernel may be built without it
        nanoseconds = sum(map(int, _read(f"{folder}/schedstat").split()[:2]))
    state = status.partition(b"\nState:\t")[2][:1]
    sleeps = int(status.partition(b"\nvoluntary_ctxt_switches:")[2].partition(b"\n")[0] or 0)
    return Thread(state == b"R", state == b"T", sleeps, nanoseconds / 1e9, state == b"D")


def _read(path: str) -> bytes:
    with open(path, "rb", 0) as file:
        return file.read()


def _descendants() -> dict[int, dict[bytes, int]]:
    children: dict[int, dict[int, dict[bytes, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            status = _read(f"/proc/{name}/status")
            fields = {key: int(value) for key, value in FIELDS.findall(status)}
            children.setdefault(fields.get(b"PPid", 0), {})[int(name)] = fields
    found: dict[int, dict[bytes, int]] = {}
    parents = [os.getpid()]
    while parents:
        generation = children.pop(parents.pop(), {})
        found |= generation
        parents += generation
    return found
