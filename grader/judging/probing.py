"""Looking at this machine: its cores, its GPU and its tools."""

import platform
import re
from collections.abc import Sequence
from pathlib import Path

from grader.judging.benches import open_bench, sandbox_spec
from grader.judging.host import usable_cores
from grader.judging.plan import Plan, portable_plan
from grader.model.course import Course, mistake
from grader.model.results import Machine
from grader.platforms.cuda.choice import choose_toolkit
from grader.sandbox import Job, Ledger, remedies
from grader.sandbox.gpu import find_gpu
from grader.util.errors import MachineError


def make_plan(
    course: Course, name: str, seed: int, private: Sequence[Path] = (), options: Sequence[str] = ()
) -> Plan:
    return on_this_machine(portable_plan(course, name, seed, private, options))


def on_this_machine(plan: Plan) -> Plan:
    for folder in plan.course.sandbox.toolchains:  # checked only here: marking needs none
        if not folder.is_dir():
            raise mistake(plan.course.path, "sandbox.toolchains", f"{folder} is not a folder")
    plan = plan.with_host(cores=usable_cores(), toolkit=None)
    if not plan.assignment.needs_gpu:
        return plan
    toolkit, gpu = choose_toolkit(sandbox_spec(plan), find_gpu(sandbox_spec(plan)))
    return plan.with_host(gpu=gpu, toolkit=toolkit)


def with_versions(plan: Plan) -> Plan:
    """Asks the sandbox's tools for their versions. A missing tool has none."""
    with open_bench(plan) as bench:
        jobs = (Job(["sh", "-c", each], bench.limits.build) for each in plan.assignment.versions)
        said = [bench.sandbox.run(job).stdout.partition("\n")[0] for job in jobs]
    return plan.with_host(versions=tuple(filter(None, said)))


def machine_of(plan: Plan) -> Machine:
    """Describe the plan's machine for a record."""
    host, model = plan.host, re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text())
    return Machine(
        sandbox=plan.course.sandbox.name,
        processor=model[1] if model else platform.machine(),
        cores=len(host.cores),
        gpu=host.card.name if host.card else None,
        emulated=plan.emulates,
        toolchain=list(host.versions),
        node=platform.node() if host.allocation else None,
        allocation=host.allocation,
    )


def prove_toolchain(plan: Plan, ledger: Ledger | None = None) -> None:
    """Raises MachineError unless a tiny program builds and runs."""
    tools, sandbox = plan.assignment.runs_on, plan.course.sandbox
    with open_bench(plan, ledger) as bench:
        failure = tools.self_test(bench)
    if failure:
        remedy = tools.remedy
        if sandbox.has_image:
            remedy = f"replace the image. {remedies.build_image(sandbox.image)}"
        raise MachineError(
            f"{tools.toolchain} fails on a tiny test program. {failure.message}\n"
            f"{failure.output or ''}\nTo mend it: {remedy}"
        )
