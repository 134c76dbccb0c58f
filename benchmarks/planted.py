"""Count the planted bugs that are named and fixed: `python -m benchmarks.planted SET [NAME...]`.

A set is a file in bugs/. A bug is named if the first cause on its page is of the right kind, and
shows one of the bug's lines among its own or its fix's.
"""

import sys
import tempfile
import time
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from benchmarks.side_by_side import ROOT, Target, print_targets
from grader.actions.planning import valid_course
from grader.intake import HandIn
from grader.judging import Plan, check_hand_in, make_plan
from grader.judging.fixing import with_suggested_fix
from grader.model.results import Record
from grader.model.scoring import score
from grader.reports.causes import causes

Bug = Mapping[str, Any]

MOST_SECONDS = 60
# The first cause must say one of these. A logic bug must not be called a race or a deadlock.
SIGNS = {
    "race": ("data_race",),
    "memory": ("memory_error", "segmentation fault"),
    "deadlock": ("deadlock",),
    "mismatch": ("mpi_",),
    "division": ("by zero",),
}


def read_set(path: Path) -> list[Bug]:
    return list(tomllib.loads(path.read_text())["bug"])


def planted(bug: Bug, folder: Path) -> tuple[Plan, HandIn]:
    example = ROOT / bug["example"]
    for path in example.iterdir():
        text = path.read_text()
        wrong = text.replace(bug["right"], bug["wrong"]) if path.name == bug["file"] else text
        (folder / path.name).write_text(wrong)
    course = valid_course(example.parents[2] / "grader.toml")
    return make_plan(course, example.parent.name, seed=0), HandIn(bug["name"], folder)


def is_named(bug: Bug, record: Record) -> bool:
    if not (first := next(iter(causes(record)), None)):
        return False
    lines = {p.line for p in [*first.lead.places, *first.fix] if p.file == bug["file"]}
    said = f"{first.lead.reason} {first.lead.message}".lower()
    if bug["kind"] == "logic":
        is_right = not any(sign in said for sign in ("data_race", "deadlock"))
    else:
        is_right = any(sign in said for sign in SIGNS[bug["kind"]])
    return is_right and not lines.isdisjoint(bug["lines"])


def main() -> None:
    bugs = read_set(ROOT / "benchmarks/bugs" / f"{sys.argv[1]}.toml")
    bugs = [bug for bug in bugs if bug["name"] in sys.argv[2:] or not sys.argv[2:]]
    named = mended = 0
    for bug in bugs:
        with tempfile.TemporaryDirectory() as folder:
            plan, hand_in = planted(bug, Path(folder))
            findings, started = check_hand_in(plan, hand_in).findings, time.monotonic()
            record = score(with_suggested_fix(plan, hand_in, findings), plan.course)
        seconds, fix = time.monotonic() - started, record.suggested_fix
        named += is_named(bug, record)
        mended += fix is not None and seconds <= MOST_SECONDS
        how = "; ".join(f"line {p.line}: {p.remark}" for p in fix.places) if fix else "no fix"
        verdict = "named" if is_named(bug, record) else "NOT NAMED"
        print(f"{bug['name']}: {verdict}, and after {seconds:.0f} s {how}", flush=True)
    print_targets(
        [
            Target("named", 100 * named / len(bugs), at_least=85, unit="%"),
            Target(f"mended within {MOST_SECONDS} s", 100 * mended / len(bugs), 70, unit="%"),
        ]
    )


if __name__ == "__main__":
    main()
