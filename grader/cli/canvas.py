from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer
from rich.progress import Progress

from grader.cli import export, options, runs
from grader.util.errors import UsageError
from grader.util.text import counted, printable

PULL_EXAMPLE = "grader canvas pull https://canvas.example.edu/courses/1/assignments/2 --out hw"
PUSH_EXAMPLE = "grader canvas push runs/hw2 --dry-run"

app = typer.Typer(
    help="Fetch hand-ins from Canvas, and post grades to it.\n\n"
    "Put your Canvas access token in the environment variable CANVAS_TOKEN first.",
    epilog=options.examples(PULL_EXAMPLE, PUSH_EXAMPLE),
    no_args_is_help=True,
)


@app.command(epilog=options.examples(PULL_EXAMPLE))
def pull(
    address: Annotated[
        str, typer.Argument(help="Give the URL of the assignment's page in Canvas.")
    ],
    out: Annotated[
        Path,
        typer.Option(
            help="Save the hand-ins in this folder, which you then give to `grader grade`."
        ),
    ],
) -> None:
    """Download the hand-ins, roster, times, groups and excuses from Canvas.

    If you run it again, it fetches only what is new.
    """
    from grader.actions.canvas.pull import pull as pull_into
    from grader.reports.canvas import pulled_line

    with _bar("fetching") as progress:
        fetched = pull_into(address, out, progress)
    runs.say(pulled_line(*fetched))


@app.command(epilog=options.examples(PUSH_EXAMPLE))
def push(
    run: runs.RunArgument,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Post without asking first.")] = False,
    out_of: export.OutOf = None,
    zero_missing: export.ZeroMissing = False,
    replace: export.Replace = None,
    allow_incomplete: export.AllowIncomplete = False,
    dry_run: export.DryRun = False,
) -> None:
    """Post each student's grade and feedback page to Canvas.

    It shows what would change, and asks before it posts.
    """
    from grader.actions.canvas.push import carry_out, plan_push
    from grader.classroom.lms.exports.filling import Choices
    from grader.reports.canvas import preview_lines, pushed_lines

    planned = plan_push(run, Choices(None, out_of, zero_missing, replace or ()), allow_incomplete)
    runs.say(*map(printable, preview_lines(planned.preview)))
    if dry_run or not planned.posts:
        runs.say("Nothing was posted.")
        return
    if not yes:
        typer.confirm(f"Post for {counted(len(planned.posts), 'student')}?", abort=True)
    with _bar("posting") as progress:
        problems = carry_out(planned, progress)
    runs.say(*pushed_lines(len(planned.posts), problems))
    if problems:
        raise UsageError(
            f"Canvas lacks the grade or page of {counted(len(problems), 'student')}. "
            "Fix the causes above, and push again."
        )


@contextmanager
def _bar(label: str) -> Iterator[Callable[[int, int], None]]:
    with Progress(console=options.err, transient=True, disable=not options.err.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
