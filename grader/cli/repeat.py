from typing import Annotated

import typer

from grader.cli import options


def repeat(
    assignment: options.AssignmentArgument,
    path: options.HandInArgument,
    case: Annotated[
        str, typer.Argument(help="Give the input as JSON, or name a .json file that holds it.")
    ],
    program: Annotated[
        str | None, typer.Option(help="Run only this program, if the assignment has several.")
    ] = None,
    sandbox: options.Sandbox = None,
    config: options.Config = None,
) -> None:
    """Run your work again on one input that it failed on.

    Each failure that `grader check` finds on an input prints this command for
    you to copy.
    """
    from grader.actions.selfcheck.repeat import repeat
    from grader.reports.terminal import verdict_on_case

    plan = options.chosen_work(assignment, path, config, sandbox)[0]
    described, verdicts = repeat(plan, path, case, program)
    for name, failure in verdicts.items():
        title = name if len(plan.assignment.programs) > 1 else assignment
        options.out.print(verdict_on_case(title, described, failure), soft_wrap=True)
    raise typer.Exit(int(any(failure and not failure.flagged for failure in verdicts.values())))
