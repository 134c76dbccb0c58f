"""Reading what watch.c saw of each rank."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import NamedTuple

from grader.platforms.bench import Bench
from grader.platforms.building.own_parts import SHARED_LIBRARY, build_own, own_files
from grader.platforms.mpi import launching
from grader.sandbox import Files

WATCHER, REPORTS = "watch.so", "watch.[0-9]*"
HEAD = re.compile(rb"(-?\d{1,9}\.\d{1,9}) (\d{1,18})\n")
SITE = re.compile(rb"^(MPI_\w{1,30}) (\d{1,18}) (\d{1,18}) (\d{1,18})$", re.MULTILINE)


class CallSite(NamedTuple):
    call: str
    address: int
    """The call's return address, or 0 if that lies outside the executable."""


@dataclass(frozen=True)
class RankReport:
    """The report of one run. A figure that is not listed by rank is summed over the ranks."""

    work: list[float]
    """Each rank's processor seconds outside MPI."""
    peak_bytes: int
    messages: Counter[CallSite]
    bytes_sent: Counter[CallSite]

    @property
    def busiest_share(self) -> float:
        return max(self.work) / (sum(self.work) or 1)


def build_watcher(bench: Bench) -> bytes:
    files = own_files(__package__, "watch.c")
    macros = ["-DMPICH"] if launching.find(bench).is_mpich else []
    return build_own(bench, ["gcc", *SHARED_LIBRARY, *macros, *files, "-ldl"], files)


def read_reports(files: Files, ranks: int) -> RankReport | None:
    """Read the reports. Return None unless every rank has written one."""
    work, peak_bytes = [], 0
    messages, bytes_sent = Counter[CallSite](), Counter[CallSite]()
    for rank in range(ranks):
        report = files.get(f"watch.{rank}", b"")
        if not (head := HEAD.match(report)):
            return None
        work.append(max(0.0, float(head[1])))
        peak_bytes += int(head[2])
        for call, address, count, size in SITE.findall(report):
            site = CallSite(call.decode(), int(address))
            messages[site] += int(count)
            bytes_sent[site] += int(size)
    return RankReport(work, peak_bytes, messages, bytes_sent)
