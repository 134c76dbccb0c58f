"""Writes what a TA would download from Canvas for a small class: `sample_class.py FOLDER`."""

import sys
import zipfile
from pathlib import Path

from grader.judging.examples import VERDICT_FILE, example_hand_ins

EXAMPLES = Path(__file__).resolve().parents[1] / "submissions" / "prefix-sum"
# One more student is on the roster, and hands in nothing.
HANDED_IN = ("flat", "dropped-remainder", "racy-counter", "crashes", "log-steps", "omp-scan")
FIRST_ID = 101
COURSE = """# A small benchmark on two cores, and no fuss about noise, so that it suits any laptop.
timing = { seconds = 1, seconds_in_doubt = 1, noisy = 1, neighbours = 1000 }
fixing.seconds = 15

[assignments.prefix-sum]
benchmarks.scan = { size = 16_777_216, cores = 2 }
scaling = { size = 16_777_216, cores = [1, 2] }
"""


def write_class(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "grader.toml").write_text(COURSE)
    rows = ["Student,ID,SIS Login ID,Section,Prefix Sum (31)", "Points Possible,,,,100"]
    rows += [f"Student {n + 1},{FIRST_ID + n},s{n + 1},A," for n in range(len(HANDED_IN) + 1)]
    (folder / "gradebook.csv").write_text("\n".join(rows) + "\n")
    with (
        example_hand_ins(EXAMPLES, HANDED_IN) as examples,
        zipfile.ZipFile(folder / "submissions.zip", "w") as download,
    ):
        paths = {hand_in.student: hand_in.path for hand_in, _ in examples}
        for n, example in enumerate(HANDED_IN):
            (source,) = (each for each in paths[example].iterdir() if each.name != VERDICT_FILE)
            download.write(source, f"student{n + 1}_{FIRST_ID + n}_{9000 + n}_{source.name}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit("Usage: python scripts/sample_class.py FOLDER")
    write_class(Path(sys.argv[1]))
    print(f"Wrote submissions.zip, gradebook.csv and grader.toml into {sys.argv[1]}.")
