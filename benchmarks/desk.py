"""Measure how quickly the marking desk answers: `python -m benchmarks.desk [ROUNDS]`.

It serves classes of 300 and 3,000 stored sieves, two thirds of them marked. In each round the two
desks take turns at every screen, each time for another student, and at saving a mark.
"""

import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.reporting import GRADER, LARGE, SMALL, make_class, real_records
from benchmarks.side_by_side import Target, print_targets, print_times, take_turns
from grader.classroom.deductions import completed
from grader.classroom.marking import Marker
from grader.model.marks import Mark

SCREENS = ("", "?by=total&find=build", "queue", "bugs", "rubric", "history", "export", "mark")
MOST_MILLISECONDS = {SMALL: 200, LARGE: 400}


def two_of_three(marker: Marker) -> list[Mark]:
    return completed(marker) if int(marker.student.id[1:]) % 9 < 6 else []


@contextmanager
def serving(run: Path) -> Iterator[str]:
    command = [*GRADER, "serve", str(run), "--port", "0", "--no-browser"]
    started = time.monotonic()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            link = server.stdout.readline().decode().strip() if server.stdout else ""
            print(f"{run.parent.name} students: ready after {time.monotonic() - started:.1f} s")
            yield link
        finally:
            server.terminate()


def fetch(address: str, form: bytes | None = None) -> tuple[float, str]:
    headers, started = {"Accept": "application/json"} if form else {}, time.perf_counter()
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with direct.open(urllib.request.Request(address, form, headers)) as response:
        text = response.read().decode()
    return time.perf_counter() - started, text


def open_screen(address: str) -> float:
    return fetch(address)[0]


def save_a_mark(link: str) -> float:
    handle = re.findall(r"/mark/(\w+)/done", fetch(f"{link}mark")[1])[0]
    return fetch(f"{link}mark/{handle}/done", b"seen=0")[0]


def main() -> None:
    with tempfile.TemporaryDirectory() as name, ExitStack() as servers:
        records, rivals = real_records(Path(name, "real")), {}
        for size in (SMALL, LARGE):
            run = make_class(Path(name, str(size)), size, records, two_of_three)
            link = servers.enter_context(serving(run))
            rivals |= {f"{size}: /{each}": partial(open_screen, link + each) for each in SCREENS}
            rivals[f"{size}: saving a mark"] = partial(save_a_mark, link)
        samples = take_turns(rivals, int(sys.argv[1]) if sys.argv[1:] else 15)
    print_times("grader serve", samples)
    medians = {name: 1000 * median(each) for name, each in samples.items()}
    print_targets(
        Target(
            f"the slowest at {size}",
            max(each for name, each in medians.items() if name.startswith(f"{size}:")),
            at_most=most,
            unit=" ms",
        )
        for size, most in MOST_MILLISECONDS.items()
    )


if __name__ == "__main__":
    main()
