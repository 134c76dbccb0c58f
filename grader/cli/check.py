from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from grader.cli import ci, options
from grader.cli.progress import progress
from grader.util.errors import MachineError, UsageError

if TYPE_CHECKING:
    from grader.judging import Plan
    from grader.model.results import Failure, Record


def check(
    assignment: options.OwnAssignment = None,
    path: options.OwnWork = None,
    json: Annotated[
        bool,
        typer.Option(
            "--json", help="Print the full result as JSON, in place of the usual feedback."
        ),
    ] = False,
    no_perf: options.NoPerf = False,
    just: Annotated[
        list[str] | None,
        typer.Option(
            "--check",
            help="Run only the check with this name, or those that match a pattern such as "
            "'*-build'. You can repeat the option.",
        ),
    ] = None,
    watch: Annotated[
        bool,
        typer.Option(
            "--watch", help="Keep running, and check correctness again each time you save a file."
        ),
    ] = False,
    again: Annotated[
        bool,
        typer.Option(
            "--again", help="Run the checks even if your code has not changed since last time."
        ),
    ] = False,
    seed: options.Seed = None,
    sandbox: options.Sandbox = None,
    out: Annotated[
        Path | None, typer.Option(help="Save the result and the failing inputs in this folder.")
    ] = None,
    plot: Annotated[
        Path | None,
        typer.Option(
            help="Plot the running time against the number of threads or ranks, and save it as "
            "this .png, .svg or .pdf file."
        ),
    ] = None,
    junit: ci.Junit = None,
    config: options.Config = None,
) -> None:
    """Check your work, and explain each failure."""
    from grader.actions.selfcheck.check import check
    from grader.actions.selfcheck.focus import matching
    from grader.reports.causes import by_urgency

    plan, hand_in = options.chosen_work(assignment, path, config, sandbox, filter(None, [out]))
    wanted = matching(plan, just or [])
    options.require_suffix(junit, ".xml")
    if plot:
        _require_sweep(plan, plot, {"--no-perf": no_perf, "--check": just, "--watch": watch})
    if out and (just or watch):
        raise UsageError("--out saves the result of all checks, so leave out --check and --watch.")
    if watch:
        from grader.cli.rerunning import check_at_every_save

        check_at_every_save(hand_in.path, plan.assignment.suffixes)

    timed = not no_perf
    with progress(log=False) as observer:
        record, last_input_fails = check(
            plan,
            hand_in,
            observer,
            _show_last_input,
            just=wanted,
            seed=seed,
            timed=timed,
            again=again,
            out=out,
        )
    _report(record, hand_in.path, json, junit)
    if last_input_fails and not record.failed:
        options.err.print("These checks pass, but the input that failed last time still fails.")
    if plot:
        _draw(record, plot)
    raise typer.Exit(MachineError.exit_status if record.fault else int(bool(by_urgency(record))))


def _show_last_input(case: str, failure: "Failure | None") -> None:
    from grader.reports.terminal import verdict_on_case

    verdict = verdict_on_case("the input that failed last time", case, failure)
    options.err.print(verdict, end="\n\n", soft_wrap=True)


def _report(record: "Record", hand_in: Path, json: bool, xml: Path | None) -> None:
    from grader.reports.junit import verdicts_of
    from grader.reports.terminal import feedback

    if json:
        # The same JSON, in which a CI log finds no command.
        print(record.model_dump_json(indent=2).replace("##[", "#\\u0023["))
    else:
        options.out.print(feedback(record), soft_wrap=True)
    ci.write_junit(xml, {record.assignment: verdicts_of(record)})
    if ci.on_github():
        ci.report_to_github(record, hand_in)


def _require_sweep(plan: "Plan", plot: Path, untimed: dict[str, object]) -> None:
    from grader.reports.plot_file import check_plot_path

    check_plot_path(plot)
    if flag := next((name for name, given in untimed.items() if given), None):
        raise UsageError(f"--plot draws measured times, so leave out {flag}.")
    if not (plan.settings.scaling and plan.settings.scaling.enabled):
        raise UsageError(
            f"{plan.name} has no sweep over threads or ranks to plot. Leave out --plot."
        )


def _draw(record: "Record", plot: Path) -> None:
    if record.scaling and record.scaling.points:
        from grader.reports.scaling_plot import draw_scaling

        draw_scaling(plot, record.scaling, record.machine)
        options.err.print(f"Wrote {plot}. The next check will see it.", soft_wrap=True)
    else:
        options.err.print(f"{plot} was not drawn, because nothing could be timed.", soft_wrap=True)
