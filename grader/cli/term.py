from pathlib import Path
from typing import Annotated

import typer

from grader.cli import options, runs


def term(
    paths: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN...", help="Give the run folder of each assignment in the term."
        ),
    ],
    free_days: Annotated[
        int | None,
        typer.Option(
            min=0,
            max=365,
            help="Allow each student this many late days without a penalty, over the whole "
            "term. The default is the number that you gave last time.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="Also write the table to this .csv file.")
    ] = None,
    anew: Annotated[
        bool,
        typer.Option(
            "--anew",
            help="Start a new term with these runs, and forget which runs they were counted "
            "with before.",
        ),
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the table, but change no run.")
    ] = False,
) -> None:
    """Show a term's grades in one table, and apply free late days.

    Each student's free days are spent on the runs in the order of their
    deadlines.
    """
    from grader.actions.term import count_term, write_term
    from grader.reports.term import term_table

    options.require_suffix(out, ".csv")
    ledger = count_term(paths, free_days, anew, dry_run)
    options.out.print(term_table(ledger))
    if out:
        write_term(ledger, out)
    if ledger.spent.total() and not dry_run:
        runs.say(
            "The runs now count these days. If you have already sent a run's grades to the LMS, "
            "export or push them again."
        )
