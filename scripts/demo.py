"""`make demo`: grades a small class, and tells what each student learns."""

import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

from sample_class import HANDED_IN, write_class

from grader.model.results import Record
from grader.reports.causes import by_urgency

FOLDER = Path("runs/demo")
RUN = FOLDER / "run"
GRADING = (
    *("grade", FOLDER / "submissions.zip", "--assignment", "prefix-sum", "--out", RUN),
    *("--roster", FOLDER / "gradebook.csv", "--config", FOLDER / "grader.toml", "--seed", "1"),
)


def told(record: Record) -> list[str]:
    """The first things on that student's page."""
    lines = [f"A TA is asked to decide. {flag.message}" for flag in record.flags[:1]]
    for check in by_urgency(record)[:1]:
        if case := check.smallest:
            wrong = f", it gives {case.failure.got}, not {case.failure.expected}"
            lines.append(f"On {case.input}{wrong if case.failure.got else ', it fails'}.")
        lines.append(check.message)
        lines += dict.fromkeys(f"Line {place.line}: {place.code}" for place in check.places[:2])
    if fix := record.suggested_fix:
        lines.append(f"A small edit at line {fix.places[0].line} would mend it.")
    lines += [
        f"It takes {each.ratio:.1f} times the reference's time." for each in record.benchmarks
    ]
    if record.sections["performance"].score != record.sections["performance"].max:
        lines += [f"Why it is slow: {cause.evidence}" for cause in record.diagnosis[:1]]
    return lines


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    write_class(FOLDER)
    print(
        f"{len(HANDED_IN)} students have handed in a parallel prefix sum in OpenMP.\n"
        "The grader builds each one in a sandbox, checks it on generated inputs and times it.\n"
        "That takes about a minute.\n",
        flush=True,
    )
    command = [sys.executable, "-m", "grader", *map(str, GRADING)]
    if subprocess.run(command, stdout=subprocess.DEVNULL).returncode:
        sys.exit("The demo could not finish. `.venv/bin/grader doctor` says what is missing.")

    print("\nThis is what each student is told:")
    for path in sorted(RUN.glob("results/*.json")):
        record = Record.model_validate_json(path.read_bytes())
        correct, speed = record.sections["correctness"], record.sections["performance"]
        print(
            f"\n{record.name}: {correct.score:g} of {correct.max:g} for correctness, "
            f"{speed.score:.0f} of {speed.max:g} for speed"
        )
        for line in told(record):
            print(textwrap.fill(line, 100, initial_indent="  - ", subsequent_indent="    "))
    print(
        f"\nWhat to open next:\n"
        f"  {RUN}/report/index.html         the class, with a link to each student's page\n"
        f"  .venv/bin/grader serve {RUN}    the TAs' marking desk\n"
        f"  docs/tutorial-ta.md                     the same class, from download to upload"
    )


if __name__ == "__main__":
    main()
