"""What the commands that work on a run folder share."""

import getpass
import shlex
import sys
from collections.abc import Mapping
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli import options
from grader.util.errors import MachineError, UsageError
from grader.util.text import listed

if TYPE_CHECKING:
    from grader.actions.runs.executing import Execution
    from grader.actions.runs.updating import Outcome

STILL_QUEUED = (
    "Run the same command again to collect the results. Without --detach, it waits for them."
)


class ExecutorName(StrEnum):
    LOCAL = "local"
    SLURM = "slurm"


Executor = Annotated[
    ExecutorName,
    typer.Option(help="Choose whether to grade on this machine or as jobs on a Slurm cluster."),
]
Detach = Annotated[
    bool,
    typer.Option(
        "--detach",
        help="Submit the Slurm jobs and collect any finished results, without waiting for "
        "the rest.",
    ),
]
RunArgument = Annotated[
    Path,
    typer.Argument(help="Give the run folder, which `grader grade --out` made.", metavar="RUN"),
]
RosterFile = Annotated[
    Path | None,
    typer.Option(
        "--roster",
        help="Read the list of students from this file, such as the grade sheet of your LMS "
        "(Canvas, Moodle and so on).",
    ),
]
TimeZone = Annotated[
    str | None,
    typer.Option(
        help="Read the times in a Moodle worksheet in this zone, such as Europe/London. By "
        "default the grader works the zone out from the late hand-ins."
    ),
]
RunConfig = Annotated[
    Path | None,
    typer.Option(
        "--config",
        help="Read the course's settings from this file. By default a run uses the course "
        "file that it was graded with.",
    ),
]
Author = Annotated[
    str | None,
    typer.Option(
        envvar="GRADER_AUTHOR",
        help="Sign your marks and decisions with this name. The default is your login.",
    ),
]
Against = Annotated[
    list[Path] | None,
    typer.Option(
        exists=True,
        help="Also compare with the code at this path, such as an earlier term's run or "
        "public solutions. You can repeat the option.",
    ),
]
Reason = Annotated[
    str,
    typer.Option(help="Say why you are doing this. The student will read it.", show_default=False),
]


def author_of(given: str | None) -> str:
    try:
        return (given or "").strip() or getpass.getuser()
    except (KeyError, OSError):
        raise UsageError("You have no login name. Say who you are with --author.") from None


def execution(
    no_perf: bool,
    sandbox: options.SandboxName | None,
    jobs: int | None = None,
    executor: ExecutorName = ExecutorName.LOCAL,
    detach: bool = False,
) -> "Execution":
    from grader.actions.runs.executing import Execution, OnCluster

    if detach and executor == ExecutorName.LOCAL:
        raise UsageError("--detach goes with --executor slurm.")
    if jobs and executor == ExecutorName.SLURM:
        raise UsageError("--jobs is for this machine. On a cluster, set slurm.checking.jobs.")
    cluster = OnCluster(_this_command(), detach) if executor == ExecutorName.SLURM else None
    return Execution(not no_perf, sandbox.value if sandbox else None, jobs, cluster)


def _this_command() -> str:
    """Return the command line to repeat, without the secret seed, which the run has stored."""
    words = sys.argv[1:]
    kept = (
        word
        for before, word in zip(["", *words], words, strict=False)
        if "--seed" not in (before, word.partition("=")[0])
    )
    return f"{shlex.join(['cd', str(Path.cwd())])} && {shlex.join(['grader', *kept])}"


def say(*lines: object) -> None:
    for line in lines:
        options.out.print(line, soft_wrap=True)


def warn(*lines: object) -> None:
    for line in lines:
        options.err.print(line, soft_wrap=True)


def show_changes(outcome: "Outcome") -> None:
    from grader.reports.class_table import changes_table

    options.out.print(changes_table(outcome.before, outcome.after) or "No grade has changed.")


def show_queue(outcome: "Outcome") -> None:
    from grader.reports.class_table import queue_lines

    say(*queue_lines(outcome.after.values(), outcome.notices))
    if any(row.days_late is None for row in outcome.after.values()):
        say(
            "Some hand-in times are unknown. Give them with `grader mark --submitted` or a sheet. "
            "If a download has no "
            "times and nobody was late, run `grader resolve RUN --on-time --reason ...`."
        )


def raise_faults(faults: Mapping[str, str]) -> None:
    if faults:
        cause = next(iter(faults.values())).strip().splitlines()[-1]
        raise MachineError(
            f"The grader failed on {listed(sorted(faults))}: {cause}\n"
            "Earlier results stand, and other marks are pending. Run the same command to try again."
        )
