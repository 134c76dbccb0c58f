"""Find real copies: `python -m benchmarks.real_copies DATA [--peers PYTHON] [TASK ...]`.

DATA is the folder of Vedran Ljubović's data set that holds `src` and `ground-truth-anon.txt`. Its
copies were labelled by the course's staff. PYTHON is an interpreter with copydetect and compare50.
A TASK is one such as A2016/Z1/Z1, or the start of several.

A student counts as found if one of their labelled partners is among their three nearest.
"""

import argparse
import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from benchmarks.side_by_side import PEERS, run

NEAREST = 3
Scored = tuple[str, str, float]


def labelled_partners(data: Path) -> dict[str, dict[str, set[str]]]:
    """Return the labelled partners by task and student. Students without one are left out."""
    tasks: dict[str, dict[str, set[str]]] = {}
    for line in (data / "ground-truth-anon.txt").read_text().splitlines():
        if line.startswith("- "):
            partners = tasks[line[2:].strip()] = {}
            present = {path.stem for path in data.glob(f"src/{line[2:].strip()}/*")}
        elif len(group := set(line.strip().split(",")) & present) > 1:
            partners |= {student: group - {student} for student in group}
    return tasks


def found(pairs: Iterable[Scored], partners: dict[str, set[str]]) -> int:
    neighbours = defaultdict(list)
    for first, second, _ in sorted(pairs, key=lambda pair: -pair[2]):
        neighbours[first].append(second)
        neighbours[second].append(first)
    return sum(not own.isdisjoint(neighbours[id][:NEAREST]) for id, own in partners.items())


def rankings(folder: Path, peers: str | None) -> Iterator[tuple[str, list[Scored]]]:
    ours = json.loads(run([sys.executable, "-m", "grader", "similar", folder, "--json"]))
    yield "pargrade", [(*pair["students"], pair["score"]) for pair in ours["pairs"]]
    ways = {"copydetect": (", smaller share", ", larger share"), "compare50": ("",)}
    for tool, labels in ways.items() if peers else ():
        pairs = json.loads(run([str(peers), PEERS / "similarity.py", tool, folder]))
        for at, label in enumerate(labels):
            yield tool + label, [(first, second, scores[at]) for first, second, scores in pairs]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("tasks", nargs="*", default=["A2016"])
    parser.add_argument("--peers")
    given, totals = parser.parse_intermixed_args(), Counter[str]()
    for task, partners in labelled_partners(given.data).items():
        if partners and task.startswith(tuple(given.tasks)):
            ranked = rankings(given.data / "src" / task, given.peers)
            counts = {"labelled": len(partners)} | {n: found(each, partners) for n, each in ranked}
            print(
                task, *(f"{name}: {count}" for name, count in counts.items()), sep="; ", flush=True
            )
            totals.update(counts)
    print("Together", *(f"{name}: {count}" for name, count in totals.items()), sep="; ")


if __name__ == "__main__":
    main()
