"""What several commands share: their options, and the plan that these select."""

from collections.abc import Iterable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console

from grader.util.errors import UsageError

if TYPE_CHECKING:
    from grader.intake import HandIn
    from grader.judging import Plan


class SandboxName(StrEnum):
    BWRAP = "bwrap"
    DOCKER = "docker"
    APPTAINER = "apptainer"
    USER = "user"
    NONE = "none"


ASSIGNMENT_HELP = "Name the assignment as the course file does, such as prefix-sum."
AssignmentArgument = Annotated[str, typer.Argument(help=ASSIGNMENT_HELP)]
OwnAssignment = Annotated[
    str | None,
    typer.Argument(
        help="Name the assignment, such as prefix-sum. By default the grader works it out "
        "from your files."
    ),
]
OwnWork = Annotated[
    Path | None,
    typer.Argument(
        help="Give your work as a folder, a zip, a tgz or one source file. The default is "
        "the current folder."
    ),
]
HandInArgument = Annotated[
    Path, typer.Argument(help="Give the work as a folder, a zip, a tgz or one source file.")
]
Config = Annotated[
    Path | None,
    typer.Option(
        help="Read the course's settings from this file. The default is the nearest "
        "grader.toml, or else the one that comes with the grader."
    ),
]
Sandbox = Annotated[
    SandboxName | None,
    typer.Option(
        help="Choose how student code is kept apart from this machine. The course file sets "
        "the default. With none, the code can do everything that you can."
    ),
]
NoPerf = Annotated[
    bool,
    typer.Option("--no-perf", help="Skip the timing, and check only that the code is correct."),
]
Seed = Annotated[
    int | None,
    typer.Option(
        min=0,
        help="Generate the random test inputs from this number. The same seed gives the "
        "same inputs.",
    ),
]
Jobs = Annotated[
    int | None,
    typer.Option(
        min=1,
        help="Check this many hand-ins at once. The default is one job for every 2 cores "
        "and for every 3 GB of memory, whichever gives fewer. An emulated job needs only one core.",
    ),
]
Only = Annotated[
    list[str] | None,
    typer.Option(help="Grade only the hand-in with this name. Repeat the option to name several."),
]
Examples = Annotated[
    Path | None,
    typer.Option(
        help="Read the example hand-ins from this folder. The default is submissions/ "
        "beside the course file."
    ),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option(help="Include only this assignment. Repeat the option to name several."),
]

out = Console(highlight=False, markup=False, emoji=False)
err = Console(highlight=False, markup=False, emoji=False, stderr=True)


def examples(*commands: str) -> str:
    """Return the end of a command's help. Typer joins lines unless a blank one parts them."""
    return "\n\n".join(["Examples:" if commands[1:] else "Example:", *commands])


def chosen_plan(
    assignment: str, config: Path | None, sandbox: SandboxName | None, private: Sequence[Path]
) -> "Plan":
    from grader.actions.planning import plan_for, valid_course

    plan = plan_for(valid_course(config), assignment, sandbox and sandbox.value, private, config)
    _warn_of_weak_sandbox(plan)
    return plan


def chosen_work(
    assignment: str | None,
    path: Path | None,
    config: Path | None,
    sandbox: SandboxName | None,
    private: Iterable[Path] = (),
) -> tuple["Plan", "HandIn"]:
    from grader.actions.planning import own_work

    plan, hand_in = own_work(assignment, path, config, sandbox and sandbox.value, private)
    _warn_of_weak_sandbox(plan)
    return plan, hand_in


def _warn_of_weak_sandbox(plan: "Plan") -> None:
    from grader.sandbox import WEAK_SANDBOXES

    if warning := WEAK_SANDBOXES.get(plan.course.sandbox.name):
        err.print(warning, style="yellow", soft_wrap=True)


def require_suffix(output: Path | None, suffix: str) -> None:
    """Refuse a wrong suffix before any work is done, so that a typo cannot replace a
    source file.
    """
    if output and (output.suffix.lower() != suffix or output.is_dir()):
        raise UsageError(f"{output} cannot be written. Name a file that ends in {suffix}.")
