"""What else ran on the machine and its GPU while a benchmark did."""

import os
import re
import subprocess
import time
from collections.abc import Sequence
from pathlib import Path

from grader.sandbox import Sandbox

IDLE, WAITING_FOR_IO = 3, 4
# /proc/stat counts in hundredths of a second, so a shorter watch would overstate its error.
SHORTEST_WATCH_SECONDS = 2.0


class Watch:
    """Measures the time in which cores were neither idle nor ours, but used by others or a VM."""

    def __init__(self, sandboxes: Sequence[Sandbox]) -> None:
        self._sandboxes = sandboxes
        self._started, self._accounted = time.monotonic(), self._idle_or_ours()

    def busy_cores(self) -> float:
        seconds, accounted = time.monotonic() - self._started, self._idle_or_ours()
        if accounted is None or self._accounted is None:
            return 0.0
        others = seconds * len(_ticks()) - (accounted - self._accounted)
        return round(max(0.0, others / max(seconds, SHORTEST_WATCH_SECONDS)), 3)

    def _idle_or_ours(self) -> float | None:
        """Return the CPU seconds that were idle or ours, or None if the kernel keeps no count."""
        counts = _ticks()
        if not any(map(any, counts)):
            return None
        idle = sum(each[IDLE] + each[WAITING_FOR_IO] for each in counts) / os.sysconf("SC_CLK_TCK")
        return idle + time.process_time() + sum(each.cpu_seconds for each in self._sandboxes)


def _ticks() -> list[list[int]]:
    """Read how each CPU has spent its time, in clock ticks."""
    rows = re.findall(r"^cpu\d+ (.*)", Path("/proc/stat").read_text(), re.MULTILINE)
    return [list(map(int, row.split())) for row in rows]


def gpu_in_use(uuid: str) -> bool:
    """Tell whether any process uses the GPU. Call this while none of our sandboxes is running."""
    argv = ["nvidia-smi", f"--id={uuid}", "--query-compute-apps=pid", "--format=csv,noheader"]
    try:
        listed = subprocess.run(argv, capture_output=True, text=True, timeout=30)
    except (OSError, subprocess.TimeoutExpired):
        return False
    return listed.returncode == 0 and any(map(str.isdigit, listed.stdout.split()))
