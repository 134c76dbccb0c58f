"""Test copy detection and its speed: `python -m benchmarks.similarity [planted|large]`.

`planted` hides 20 disguised copies among the different solutions to the three assignments.
`large DATA` times classes of 300 and 3,000 hand-ins, made of the data of real_copies.py.
"""

import json
import resource
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from benchmarks.disguises import disguised
from benchmarks.side_by_side import ROOT, Target, print_targets, run
from grader.assignments import load_assignment
from grader.assignments.materials import files_under

# These examples are independent: none is an edit of another.
SOLUTIONS = {
    "prefix-sum": """flat flat-two-regions reduce-then-scan omp-scan log-steps takes-turns
        python-flat""",
    "sieve": "textbook segmented bit-packed byte-per-odd python-tiled",
    "reduction": """textbook cub thrust managed-shuffles rank-counting tree-and-bitonic own-parser
        python-cupy""",
}
MOST_SECONDS, MOST_MEGABYTES = {300: 10, 3000: 120}, 1000


def write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


def ranked(batch: Path, *flags: str | Path) -> list[tuple[list[str], float]]:
    printed = run([sys.executable, "-m", "grader", "similar", batch, "--json", *flags])
    return [(pair["students"], pair["score"]) for pair in json.loads(printed)["pairs"]]


def planted_scores(assignment: str, folder: Path) -> tuple[list[float], float]:
    """Return the scores of the disguised copies, and the highest score of an honest pair."""
    write(folder / "starter", load_assignment(assignment, ROOT / "grader.toml").starter())
    for seed, name in enumerate(names := SOLUTIONS[assignment].split()):
        files = files_under(ROOT / "submissions" / assignment / name)
        write(folder / "batch" / name, files)
        write(folder / "batch" / f"{name}+", disguised(files, seed))
    pairs = ranked(folder / "batch", "--starter", folder / "starter")
    copies = {a.rstrip("+"): score for (a, b), score in pairs if a.rstrip("+") == b.rstrip("+")}
    honest = max(score for (a, b), score in pairs if a.rstrip("+") != b.rstrip("+"))
    return [copies.get(name, 0) for name in names], honest


def planted(folder: Path) -> Iterator[Target]:
    above = 0
    for assignment in SOLUTIONS:
        copies, honest = planted_scores(assignment, folder / assignment)
        print(f"{assignment}: copies {min(copies):.2f} to {max(copies):.2f}, honest {honest:.2f}")
        above += sum(score > honest for score in copies)
    yield Target("copies above every honest pair", above, at_least=20, unit="")


def large(folder: Path, data: Path) -> Iterator[Target]:
    """Time large classes. A hand-in is three long files of A2016, about the size of 3 sieves."""
    files = sorted(data.glob("src/A2016/*/*/*"), key=lambda path: (-path.stat().st_size, path))
    for size, most in MOST_SECONDS.items():
        chosen = files[: max(MOST_SECONDS) : max(MOST_SECONDS) // size]
        named = {
            f"s{(at + shift) % size}/{shift}.c": path.read_bytes()
            for at, path in enumerate(chosen)
            for shift in (0, 37, 101)
        }
        write(folder / str(size), named)
        started = time.monotonic()
        ranked(folder / str(size))
        yield Target(f"{size} hand-ins", time.monotonic() - started, at_most=most, unit=" s")
        print(f"{size} hand-ins of {sum(map(len, named.values())) / size:,.0f} bytes on average")
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    yield Target("memory", peak, at_most=MOST_MEGABYTES, unit=" MB")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        is_large = sys.argv[1:2] == ["large"]
        print_targets(
            list(large(Path(name), Path(sys.argv[2])) if is_large else planted(Path(name)))
        )
