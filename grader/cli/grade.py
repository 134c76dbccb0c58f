from pathlib import Path
from typing import Annotated

import typer

from grader.cli import options, runs
from grader.cli.progress import progress


def grade(
    batch: Annotated[
        Path,
        typer.Argument(
            help="Give the zip that you downloaded from your LMS (Canvas, Moodle and so on), or "
            "a folder with a hand-in for each student."
        ),
    ],
    assignment: Annotated[str, typer.Option(help=options.ASSIGNMENT_HELP)],
    out: Annotated[
        Path,
        typer.Option(
            help="Keep the results in this run folder. Do not show it to students, because it "
            "holds the secret seed of the test inputs."
        ),
    ],
    roster: runs.RosterFile = None,
    time_zone: runs.TimeZone = None,
    no_perf: options.NoPerf = False,
    seed: options.Seed = None,
    sandbox: options.Sandbox = None,
    jobs: options.Jobs = None,
    executor: runs.Executor = runs.ExecutorName.LOCAL,
    detach: runs.Detach = False,
    only: options.Only = None,
    again: Annotated[
        bool,
        typer.Option(
            "--again", help="Also grade the hand-ins that have not changed since last time."
        ),
    ] = False,
    layout: Annotated[
        str | None,
        typer.Option(
            help="Say where the download comes from: canvas, moodle, sakai, blackboard, "
            "brightspace, gradescope or plain. By default the grader recognises it."
        ),
    ] = None,
    config: options.Config = None,
) -> None:
    """Grade the hand-ins of a whole class.

    The results go into a run folder, which the other commands for TAs work
    on. You can add a later download to the same run, and only what changed is
    graded.
    """
    from grader.actions.runs.grade import grade_download
    from grader.reports.class_table import batch_table, changes_table
    from grader.store.run_folder import CLASS_PAGE, GRADES_FILE

    execution = runs.execution(no_perf, sandbox, jobs, executor, detach)
    with progress() as observer:
        graded = grade_download(
            batch,
            assignment,
            out,
            execution,
            observer,
            roster=roster,
            time_zone=time_zone,
            layout=layout,
            config=config,
            seed=seed,
            only=only or (),
            again=again,
        )
    if not graded.finished:
        runs.say(runs.STILL_QUEUED)
        return
    options.out.print(batch_table(assignment, [graded.after[id] for id in graded.students]))
    earlier = {id: row for id, row in graded.before.items() if row.sections}
    if changes := changes_table(earlier, graded.after):
        options.out.print(changes)
    runs.show_queue(graded)
    runs.say(f"\nReport: {out / CLASS_PAGE}   Grades: {out / GRADES_FILE}\n")
    runs.raise_faults(graded.faults)
