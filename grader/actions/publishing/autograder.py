"""Grading one submission on Gradescope's machine, within what that machine allows."""

import json
import os
import random
import re
from contextlib import suppress
from pathlib import Path

from grader.actions.publishing.bundle import SETTINGS
from grader.intake import HandIn
from grader.judging import Plan, check_hand_in, make_plan, usable_cores
from grader.judging.benches import open_bench
from grader.model.course import Course, Limits, bundled_course
from grader.model.results import CheckResult, Findings
from grader.model.scoring import score
from grader.reports.gradescope import Results, results_of
from grader.sandbox import WEAK_SANDBOXES, Job, Sandbox, Spec
from grader.util.errors import MachineError

# Gradescope's largest machine. The container may see all of its host's, as may its neighbours.
MOST_CORES = 4
GRADERS_OWN_MB = 200
MEMORY_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")
# In the grader's own words, and in those of a compiler whose part the kernel has killed.
STARVED = re.compile(r"died of signal 9\.|used more than \d+ MB of memory")
STARVED_COMPILER = re.compile(r"^[\w+]+: fatal error: Killed signal terminated", re.MULTILINE)
WITHIN_REACH = 'for each; do if [ -r "$each" ] || [ -w "$each" ]; then echo "$each"; fi; done'


def autograde(top: Path) -> Results:
    """`top` is the folder /autograder. This process is left in the submission's folder."""
    settings, course = json.loads((top / "source" / SETTINGS).read_bytes()), bundled_course()
    name, room = settings["assignment"], _memory_mb() - GRADERS_OWN_MB
    sandbox = "bwrap" if _has_namespaces(course) else "user"
    fitted = _with_memory(course.with_sandbox(sandbox), name, room)
    plan = make_plan(fitted, name, settings["seed"], [top])
    cores = random.sample(plan.host.cores, min(MOST_CORES, len(plan.host.cores)))
    plan = plan.with_host(cores=tuple(sorted(cores)))
    _require_out_of_reach(plan, top / "source" / SETTINGS, top / "results")
    os.chdir(top / "submission")  # so that a reproducer works in the student's own folder
    findings = check_hand_in(plan, HandIn("submission", Path())).findings
    if room < course.assignments[name].limits.ceiling.memory_mb:
        findings = _excusing_memory(findings, room)
    return results_of(score(findings, course), WEAK_SANDBOXES.get(sandbox))


def _has_namespaces(course: Course) -> bool:
    spec = Spec(course.with_sandbox("bwrap").sandbox, course.limits.ceiling, usable_cores())
    with suppress(MachineError), Sandbox(spec) as sandbox:
        return sandbox.run(Job(["true"], course.limits.run)).ok
    return False


def _require_out_of_reach(plan: Plan, *paths: Path) -> None:
    with open_bench(plan) as bench:
        argv = ["sh", "-c", WITHIN_REACH, "sh", *map(str, paths)]
        outcome = bench.sandbox.run(Job(argv, bench.limits.build))
    if outcome.stdout or not outcome.ok:
        raise MachineError(f"A submission could reach {' and '.join(outcome.printed.split())}.")


def _memory_mb() -> int:
    sizes = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for path in MEMORY_LIMITS:
        with suppress(OSError, ValueError):
            sizes.append(int(Path(path).read_text()))
    return min(sizes) >> 20


def _with_memory(course: Course, name: str, most_mb: int) -> Course:
    def fitted(limits: Limits) -> Limits:
        return limits.model_copy(update={"memory_mb": max(1, min(limits.memory_mb, most_mb))})

    settings = course.assignments[name]
    stages = {"build": fitted(settings.limits.build), "run": fitted(settings.limits.run)}
    settings = settings.model_copy(update={"limits": settings.limits.model_copy(update=stages)})
    return course.model_copy(update={"assignments": {name: settings}})


def _excusing_memory(findings: Findings, room: int) -> Findings:
    """Excuse running out of memory, since this machine may have less than the course allows."""

    def starved(check: CheckResult) -> bool:
        first = check.found.failure if check.found else check
        compiler = first.reason == "build_failed" and STARVED_COMPILER.search(first.output or "")
        return check.status != "passed" and bool(compiler or STARVED.search(first.message))

    excused = {check.id for check in findings.checks if starved(check)}
    why = f"it needs more than the {room} MB of memory that this machine can spare"
    checks = [
        CheckResult(
            **c.model_dump(include={"id", "title", "program", "kind"}),
            status="skipped",
            message=why,
        )
        if excused & {c.id, c.blocked_by}
        else c
        for c in findings.checks
    ]
    return findings.model_copy(update={"checks": checks})
