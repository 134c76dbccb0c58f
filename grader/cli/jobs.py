from typing import Annotated

import typer

from grader.cli import runs
from grader.util.text import counted


def jobs(
    run: runs.RunArgument,
    cancel: Annotated[
        bool, typer.Option("--cancel", help="Cancel the run's jobs. Finished results are kept.")
    ] = False,
) -> None:
    """Show the progress of a run's jobs on a Slurm cluster, or cancel them."""
    from grader.actions.runs.jobs import cancel_jobs, describe_jobs

    runs.say(*[f"Cancelled {counted(cancel_jobs(run), 'job')}."] if cancel else describe_jobs(run))
