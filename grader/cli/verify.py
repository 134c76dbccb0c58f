from collections import Counter
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.text import Text

from grader.cli import ci, options
from grader.cli.progress import progress
from grader.util.errors import MachineError
from grader.util.seeds import PUBLIC_SEED

if TYPE_CHECKING:
    from grader.actions.verify import Verified

STYLES = {"ok": "green", "WRONG": "bold red", "built": "yellow"}
IN_JUNIT: dict[str, Literal["failure", "skipped"]] = {"WRONG": "failure", "built": "skipped"}


def verify(
    examples: options.Examples = None,
    assignment: options.Assignments = None,
    only: options.Only = None,
    no_perf: options.NoPerf = False,
    brief: Annotated[
        bool,
        typer.Option(
            "--brief",
            help="Skip the timing, and check only the programs that each example lists under "
            "`focus` in its expected.toml.",
        ),
    ] = False,
    seed: options.Seed = None,
    seeds: Annotated[
        int,
        typer.Option(
            min=1, help="Grade the examples this many times, each time with the next seed."
        ),
    ] = 1,
    sandbox: options.Sandbox = None,
    jobs: options.Jobs = None,
    junit: ci.Junit = None,
    config: options.Config = None,
) -> None:
    """Grade the example hand-ins, and check that each gets its expected result."""
    from grader.actions.planning import example_folders
    from grader.actions.verify import verify
    from grader.reports.junit import Verdict

    folders = example_folders(config, examples, assignment)
    options.require_suffix(junit, ".xml")
    suites: dict[str, list[Verified]] = {}
    first, timed = seed or PUBLIC_SEED, not (no_perf or brief)
    for name, folder in folders.items():
        plan = options.chosen_plan(name, config, sandbox, [folder.parent])
        for at in range(first, first + seeds):
            with progress(log=False) as observer:
                suite = verify(
                    plan, folder, observer, seed=at, only=only, timed=timed, brief=brief, jobs=jobs
                )
            suites[title := f"{name}, seed {at}"] = suite
            _show(title, suite)

    def as_test(each: "Verified") -> Verdict:
        outcome = IN_JUNIT.get(each.outcome)
        return Verdict(each.record.student, outcome, each.detail, "\n".join(each.problems))

    ci.write_junit(junit, {title: map(as_test, suite) for title, suite in suites.items()})
    every = [each for suite in suites.values() for each in suite]
    tally = Counter(each.outcome for each in every)
    options.out.print(
        f"{tally['ok']} as expected, {tally['WRONG']} wrong, {tally['built']} built but not run"
    )
    faulted = any(each.record.fault for each in every)
    raise typer.Exit(MachineError.exit_status if faulted else int(tally["WRONG"] > 0))


def _show(title: str, suite: list["Verified"]) -> None:
    options.out.print(title, style="bold")
    for each in suite:
        outcome = (f"  {each.outcome:<6}", STYLES[each.outcome])
        line = Text.assemble(outcome, f"{each.record.student:<24} {each.detail}")
        problems = (f"        {problem}" for problem in each.problems)
        options.out.print(line, *problems, sep="\n", soft_wrap=True)
