from typing import Annotated

import typer

from grader.cli import runs
from grader.util.errors import UsageError


def share(
    run: runs.RunArgument,
    group: Annotated[
        str | None, typer.Argument(help="Name a Unix group that you belong to.")
    ] = None,
    private: Annotated[
        bool, typer.Option("--private", help="Stop sharing the run, so that only you can open it.")
    ] = False,
) -> None:
    """Let a Unix group of TAs read and change a run.

    The group can also open the exports that are made from now on.
    """
    from grader.actions.runs.share import share_run

    if bool(group) == private:
        raise UsageError("Give either a group, or --private.")
    closed = share_run(run, group)
    who = f"The group {group} can read and change" if group else "Only you can open"
    runs.say(f"{who} {run}.")
    for folder in closed:
        runs.warn(f"But {folder} is closed to that group. Open it, or move the run elsewhere.")
