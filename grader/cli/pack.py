from pathlib import Path
from typing import Annotated

import typer

from grader.cli import options
from grader.util.text import counted


def pack(
    assignment: options.OwnAssignment = None,
    path: options.OwnWork = None,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Write the zip to this file. The default is ASSIGNMENT.zip in the current folder."
        ),
    ] = None,
    sandbox: options.Sandbox = None,
    config: options.Config = None,
) -> None:
    """Make the zip to hand in, and check that it builds and is complete."""
    from grader.actions.selfcheck.pack import pack
    from grader.reports.documentation import deliverable_lines
    from grader.reports.layout import quoted
    from grader.reports.terminal import hand_in_lines

    plan, hand_in = options.chosen_work(assignment, path, config, sandbox)
    out = out or Path(f"{plan.name}.zip")
    options.require_suffix(out, ".zip")
    (files, left_out), record, problems = pack(plan, hand_in.path, out)

    lines = [*quoted("packed", "\n".join(sorted(files)))]
    lines += quoted("left out", "\n".join(f"{name}: {why}" for name, why in left_out.items()))
    lines += hand_in_lines(record)
    lines += deliverable_lines(record.documentation) if record.documentation else []
    lines += quoted("TO MEND", "\n".join(problems))
    options.out.print(f"{out}: {counted(len(files), 'file')}", *lines, sep="\n", soft_wrap=True)
    if not problems:
        options.out.print(f"It builds and is complete. `grader check {out}` runs its checks.")
    else:
        options.out.print("The zip was written all the same. Mend these, and pack again.")
    raise typer.Exit(int(bool(problems)))
