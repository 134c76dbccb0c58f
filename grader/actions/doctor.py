"""What this machine can grade. Every finding comes from really running something."""

from collections.abc import Iterator
from typing import Literal

from grader.actions.assignment_health import Finding, own_findings
from grader.judging import Plan, make_plan, usable_cores
from grader.judging.benches import open_bench
from grader.judging.probing import prove_toolchain
from grader.judging.proving import small_trial
from grader.model.course import Course
from grader.model.results import Failure
from grader.platforms.rule import MissingToolError
from grader.sandbox import WEAK_SANDBOXES, Job, Sandbox, Spec
from grader.sandbox.gpu import Card, NoGpu
from grader.util.errors import MachineError
from grader.util.text import counted

GPU_REMEDIES = {
    "docker": "Install an NVIDIA driver (580 or later) and the NVIDIA Container Toolkit.",
    "apptainer": "Use a node with a GPU. `--executor slurm` asks for one.",
    "bwrap": "Install an NVIDIA driver (580 or later), and see that `nvidia-smi` works.",
}


def examine(course: Course) -> Iterator[Finding]:
    sandbox = _sandbox(course)
    yield sandbox
    for name in course.assignments if sandbox.health != "broken" else []:
        try:
            yield from _assignment(course, name)
        except MachineError as error:
            yield Finding(name, "broken", str(error))


def _sandbox(course: Course) -> Finding:
    name = course.sandbox.name
    try:
        with Sandbox(Spec(course.sandbox, course.limits.ceiling, usable_cores())) as sandbox:
            outcome = sandbox.run(Job(["id", "-u"], course.limits.run))
    except MachineError as error:
        return Finding(f"sandbox {name}", "broken", str(error))
    if not outcome.ok:
        return Finding(f"sandbox {name}", "broken", f"It cannot run a command: {outcome.printed}")
    health: Literal["ok", "limited"] = "limited" if name in WEAK_SANDBOXES else "ok"
    return Finding(f"sandbox {name}", health, f"runs programs as user {outcome.stdout.strip()}")


def _assignment(course: Course, name: str) -> Iterator[Finding]:
    plan = make_plan(course, name, seed=0)
    prove_toolchain(plan)
    proved = f"{plan.assignment.runs_on.toolchain} built a test program"
    if plan.host.toolkit:
        proved = f"with {plan.host.toolkit}, {proved}"
    if not (plan.assignment.is_proven or plan.obstacle):
        yield from own_findings(plan)
    if isinstance(plan.host.gpu, NoGpu):
        remedy = plan.host.gpu.remedy or GPU_REMEDIES.get(
            course.sandbox.name, GPU_REMEDIES["bwrap"]
        )
        how = " and emulated it, but performance" if plan.emulates else ", but marks"
        yield Finding(
            name, "limited", f"{proved}{how} will be pending: {plan.host.gpu.why}\n{remedy}"
        )
        return
    where = f" on {plan.host.gpu.name}" if isinstance(plan.host.gpu, Card) else ""
    yield Finding(name, "ok", f"{proved} and ran it{where}")
    try:
        with open_bench(plan) as bench:
            if problem := plan.assignment.runs_on.python_problem(bench):
                yield Finding(name, "limited", problem)
            plan.assignment.runs_on.prove_tools(bench)
    except MissingToolError as missing:
        yield Finding(name, "limited", f"the marks for a rule will be pending. {missing}")
    if problem := _timing_problem(plan):
        yield Finding(name, "broken", f"It cannot be timed. {problem}")
    wanted = plan.settings.timed_cores
    if wanted > len(plan.host.cores):
        cores = counted(len(plan.host.cores), "core")
        yield Finding(
            name, "limited", f"performance is provisional on {cores}; final marks need {wanted}"
        )


def _timing_problem(plan: Plan) -> str | None:
    """Times a right solution once, which needs more of the machine than checking does."""
    assignment = plan.assignment
    files = assignment.baseline() if assignment.is_proven else assignment.right_solution()
    if files is None or not plan.timed_trial:
        return None
    with open_bench(plan) as bench:
        built = assignment.build(bench, files, assignment.programs[0]).made
        ready = built if isinstance(built, Failure) else built.for_timing(bench)
        trial = small_trial(plan)
        timed = ready if isinstance(ready, Failure) else ready.time_alone(bench, trial)
    return f"{timed.message}\n{timed.output or ''}" if isinstance(timed, Failure) else None
