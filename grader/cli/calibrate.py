from grader.cli import options
from grader.cli.progress import progress


def calibrate(
    examples: options.Examples = None,
    assignment: options.Assignments = None,
    sandbox: options.Sandbox = None,
    jobs: options.Jobs = None,
    config: options.Config = None,
) -> None:
    """Print a grader.toml with sizes and time limits that suit this machine.

    It also proposes the thresholds for the performance marks.
    """
    from grader.actions.calibrate import calibrate
    from grader.actions.planning import example_folders
    from grader.judging.probing import machine_of

    folders = example_folders(config, examples, assignment, own_too=True)
    plans = [options.chosen_plan(n, config, sandbox, [f.parent]) for n, f in folders.items()]
    tables = []
    for plan in plans:
        with progress() as observer:
            tables.append(calibrate(plan, folders[plan.name], observer, jobs))
    machine = machine_of(plans[0])
    print(f"# Proposed for {machine.processor}, {machine.cores} cores.", *tables, sep="\n\n")
