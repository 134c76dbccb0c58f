import typer
from rich.text import Text

from grader.cli import options
from grader.util.errors import MachineError

STYLES = {"ok": "green", "limited": "yellow", "broken": "bold red"}


def doctor(sandbox: options.Sandbox = None, config: options.Config = None) -> None:
    """Show what this machine can grade, and how to fix what it cannot."""
    from grader.actions.doctor import examine
    from grader.actions.planning import valid_course

    broken = False
    for finding in examine(valid_course(config, sandbox and sandbox.value)):
        broken |= finding.health == "broken"
        detail = finding.detail.strip().replace("\n", "\n" + " " * 29)
        health = (f"{finding.health:<9}", STYLES[finding.health])
        options.out.print(Text.assemble(health, f"{finding.subject:<20}", detail), soft_wrap=True)
    raise typer.Exit(MachineError.exit_status if broken else 0)
