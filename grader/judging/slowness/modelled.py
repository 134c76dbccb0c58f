"""Diagnosing programs whose time comes from a model, which needs no timed run."""

import time

from grader.judging.benches import open_bench
from grader.judging.check_pass import Checked
from grader.judging.plan import Plan
from grader.judging.proving import samples_of
from grader.judging.slowness.ranking import Diagnosed, slowdowns, undiagnosed, with_diagnosis
from grader.judging.steps import with_time_spent
from grader.judging.timing.locks import claim_machine
from grader.model.results import Findings, Profile
from grader.platforms.compiled import Compiled
from grader.sandbox import Ledger


def with_modelled_diagnosis(plan: Plan, checked: Checked) -> Findings:
    findings, diagnosed, ledger = checked.findings, list[Diagnosed](), Ledger()
    if not (plan.diagnoses and plan.emulation):
        return findings
    deadline = (started := time.monotonic()) + plan.course.diagnosis.seconds
    for name, program in checked.programs.items():
        core = [c for c in findings.checks if c.program == name and c.kind == "core"]
        if not isinstance(program, Compiled) or any(c.status != "passed" for c in core):
            continue
        try:
            with claim_machine(plan.course.timing, alone=False), open_bench(plan, ledger) as bench:
                bench = bench.giving_up_after(max(1, deadline - time.monotonic()))
                model = program.modelled(bench, samples_of(plan, name))
        except Exception as error:  # the marks are known, and must not be lost for this
            diagnosed.append(undiagnosed(name, error))
            continue
        if model:
            profile = Profile(program=name, summary=model.summary, hot_lines=model.hot_lines)
            diagnosed.append(Diagnosed(profile, slowdowns(name, model.findings, model.seconds)))
    findings = with_time_spent(findings, time.monotonic() - started, ledger)
    return with_diagnosis(findings, diagnosed, started)
