from typing import Annotated

import typer

from grader.cli import options, runs
from grader.cli.progress import progress


def regrade(
    run: runs.RunArgument,
    only: Annotated[
        list[str] | None,
        typer.Option(help="Regrade only this student. Repeat the option to name several."),
    ] = None,
    check: Annotated[
        list[str] | None,
        typer.Option(
            help="Run only this check, rule or benchmark. Give `performance` for all "
            "benchmarks. You can repeat the option."
        ),
    ] = None,
    no_perf: options.NoPerf = False,
    sandbox: options.Sandbox = None,
    jobs: options.Jobs = None,
    executor: runs.Executor = runs.ExecutorName.LOCAL,
    detach: runs.Detach = False,
    config: runs.RunConfig = None,
    reason: runs.Reason = "",
    author: runs.Author = None,
) -> None:
    """Grade students or checks again, and show the grades before and after."""
    from grader.actions.runs.regrade import regrade_run
    from grader.reports.class_table import changes_table

    execution, who = (
        runs.execution(no_perf, sandbox, jobs, executor, detach),
        runs.author_of(author),
    )
    with progress() as observer:
        graded = regrade_run(
            run,
            execution,
            observer,
            who,
            reason,
            only=only or (),
            checks=check or (),
            config=config,
        )
    if graded.finished:
        runs.show_changes(graded)
        runs.raise_faults(graded.faults)
        return
    runs.say(runs.STILL_QUEUED)
    if changes := changes_table(graded.before, graded.after):
        options.out.print(changes)


def rescore(
    run: runs.RunArgument,
    config: runs.RunConfig = None,
    roster: runs.RosterFile = None,
    time_zone: runs.TimeZone = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show which grades would change, but change nothing.")
    ] = False,
) -> None:
    """Apply new weights, a deadline or a roster without running any code."""
    from grader.actions.runs.regrade import rescore_run

    outcome, about_times = rescore_run(run, config, roster, time_zone, dry_run)
    runs.warn(*about_times)
    runs.show_changes(outcome)
    if not dry_run:
        runs.show_queue(outcome)
