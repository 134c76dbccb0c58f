"""Intake, build and correctness for one hand-in."""

import time
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache, partial
from typing import Any

from grader.assignments.base import Check
from grader.intake import HandIn, HandInError, Submission, hand_in_hash, read_submission
from grader.judging.benches import open_bench
from grader.judging.checking import Checker
from grader.judging.evidence import gather_evidence
from grader.judging.plan import Plan
from grader.judging.probing import machine_of, prove_toolchain
from grader.judging.proving import rule_out_the_author, samples_of
from grader.judging.steps import build_step, incident_steps, step_failed, with_cost
from grader.judging.timing.locks import claim_machine
from grader.model.course import CheckSettings, RuleSettings
from grader.model.results import CheckResult, Failure, Findings, Repair, Untimed
from grader.platforms.bench import Bench
from grader.platforms.program import Program
from grader.platforms.rule import Judges, Rule, UnjudgedError
from grader.sandbox import Ledger
from grader.util.errors import MachineError

EMULATED = "There is no GPU here, so the kernels were emulated on the CPU. Speed is not judged."


@dataclass(frozen=True)
class Checked:
    findings: Findings
    programs: dict[str, Program[Any]] = field(default_factory=dict)
    """The built programs. The timer builds any that are missing here."""
    judgeable: Collection[str] = ()
    """The names of the rules that apply to these programs' language, whether enabled or not."""


def check_hand_in(plan: Plan, hand_in: HandIn) -> Checked:
    with claim_machine(plan.course.timing, alone=False):
        return _check(plan, hand_in)


def _check(plan: Plan, hand_in: HandIn) -> Checked:
    started, ledger = time.monotonic(), Ledger()
    programs: dict[str, Program[Any]] = {}
    judgeable: set[str] = set()
    findings = blank_findings(plan, hand_in)
    try:
        submission = read_hand_in(plan, hand_in)
    except HandInError as error:
        step = step_failed("hand-in", "reading the hand-in", None, error.failure)
        checks = [step, *_skipped(plan, None, "the hand-in could not be read", step.id)]
        sha256 = None if hand_in.refusal else hand_in_hash(hand_in.path, plan.course.hand_ins)
        findings = findings.model_copy(update={"sha256": sha256})
    else:
        checks, files, repairs, notes = [], submission.files, list[Repair](), list(submission.notes)
        with open_bench(plan, ledger) as bench:
            build = cache(partial(plan.assignment.build, bench, files))
            if (preview := plan.preview) and isinstance(
                first := build(preview.program).made, Program
            ):
                of_the_build = set(ledger.incidents)
                with suppress(UnjudgedError):
                    preview.report((first.isolated() or first).judge(bench, preview.case))
                ledger.incidents = of_the_build
            for name in hand_in.programs or plan.assignment.programs:
                judges: Judges = {}
                built = build(name)
                if isinstance(program := built.made, Program):
                    programs[name] = program
                    judges = plan.assignment.judges(bench, name, programs, samples_of(plan, name))
                judgeable.update(judges)
                results, remarks, forgiven = check_program(
                    plan, hand_in, bench, name, program, judges
                )
                checks += results
                repairs += [*built.repairs, *forgiven]
                notes += [*built.notes, *remarks]
        checks += incident_steps(ledger)
        if plan.emulates and any(check.cases_run for check in checks):
            notes.append(EMULATED)
        judged = {check.id for check in checks}
        warnings = (place for program in programs.values() for place in program.warnings())
        update = {
            "sha256": submission.sha256,
            "code_sha256": submission.code_sha256,
            "repairs": list(dict.fromkeys(repairs)),
            "notes": list(dict.fromkeys(notes)),
            "inapplicable": [rule.id for rule, _ in plan.rules_of(None) if rule.id not in judged],
            "documentation": gather_evidence(files, plan.assignment.deliverables, warnings),
        }
        findings = findings.model_copy(update=update)
        _rule_out_the_machine(plan, checks, ledger)
        rule_out_the_author(plan, checks)

    untimed = untimed_after(plan, checks, plan.emulates)
    findings = findings.model_copy(update={"checks": checks, "untimed": untimed})
    return Checked(with_cost(findings, started, ledger, plan.settings.limits), programs, judgeable)


def blank_findings(plan: Plan, hand_in: HandIn) -> Findings:
    return Findings(
        student=hand_in.student,
        assignment=plan.name,
        hand_in=hand_in.shown_path,
        sha256=None,
        preparation=hand_in.preparation,
        graded_at=datetime.now(UTC).replace(microsecond=0),
        machine=machine_of(plan),
        checks=[],
    )


def read_hand_in(plan: Plan, hand_in: HandIn) -> Submission:
    if refusal := hand_in.refusal:
        raise HandInError(refusal.message, refusal.reason)
    try:
        return read_submission(hand_in.path, plan.course.hand_ins, plan.assignment.stems)
    except OSError as error:
        raise MachineError(f"Cannot read {error.filename}: {error.strerror}") from error


def check_program(
    plan: Plan,
    hand_in: HandIn,
    bench: Bench,
    name: str,
    program: Program[Any] | Failure,
    judges: Judges,
) -> tuple[list[CheckResult], list[str], Sequence[Repair]]:
    """Run one program's checks and rules. Return the results, notes and forgiven output slips."""
    step, title = build_step(plan.assignment, name)
    if isinstance(program, Failure):
        if program.flagged:
            skipped = _skipped(plan, name, "a TA must decide what to build")
        else:
            skipped = _skipped(plan, name, "it did not build", blocked_by=step)
        return [step_failed(step, title, name, program), *skipped], [], []

    built = CheckResult(id=step, title=title, program=name, status="passed")
    if plan.obstacle:
        return [built, *_skipped(plan, name, plan.obstacle, lacks_tool=True)], [], []
    reproducer = partial(plan.reproducer, hand_in.shown_path, name)
    checker = Checker(plan.assignment, program, bench, plan.course.checking, reproducer)
    checks = checker.run_all(plan.checks_of(name), plan.seed)
    referee = checker.referee(checks)
    rulings = [
        referee.apply(rule, settings, judges[rule.name])
        for rule, settings in plan.rules_of(name)
        if rule.name in judges
    ]
    notes = [note for each in rulings for note in each.notes]
    explained = {name for each in rulings for name in each.result.explains}
    checks = [c.model_copy(update={"advice": None}) if c.id in explained else c for c in checks]
    return [built, *checks, *(each.result for each in rulings)], notes, checker.output_repairs()


def _skipped(
    plan: Plan,
    program: str | None,
    why: str,
    blocked_by: str | None = None,
    lacks_tool: bool = False,
) -> list[CheckResult]:
    judged: list[tuple[Check[Any] | Rule, CheckSettings | RuleSettings]]
    judged = [*plan.checks_of(program), *plan.rules_of(program)]
    return [
        CheckResult(
            id=check.id,
            title=check.title,
            program=check.program,
            kind=settings.kind,
            status="skipped",
            message=why,
            blocked_by=blocked_by,
            lacks_tool=lacks_tool,
        )
        for check, settings in judged
    ]


def _rule_out_the_machine(plan: Plan, checks: list[CheckResult], ledger: Ledger) -> None:
    """Test the toolchain if the last check failed, as a broken machine looks like a bad hand-in."""
    judged = [check.status for check in checks if check.cases_run]
    if judged[-1:] != ["passed"] and any(check.status == "failed" for check in checks):
        prove_toolchain(plan, ledger)


def untimed_after(plan: Plan, checks: list[CheckResult], emulated: bool) -> list[Untimed]:
    """List the benchmarks that cannot be timed. A failure in the emulator forfeits none."""
    names = plan.settings.enabled_benchmarks
    reasons = (_why_untimed(plan, name, checks, emulated) for name in names)
    return list(filter(None, reasons))


def _why_untimed(
    plan: Plan, benchmark: str, checks: list[CheckResult], emulated: bool
) -> Untimed | None:
    program = plan.assignment.timed_program(benchmark)
    own = [check for check in checks if check.program in (program, None)]
    gates = [c for c in own if c.kind is None or (c.kind == "core" and plan.settings.is_core(c.id))]
    for check in gates:
        if check.status == "failed" and not (emulated and check.kind):
            what = f"the core check {check.id}" if check.kind else check.title.split(": ")[-1]
            return Untimed(
                id=benchmark, forfeited=True, message=f"{what} failed", blocked_by=check.id
            )
    if plan.host.no_gpu:
        return Untimed(id=benchmark, forfeited=False, message=plan.host.no_gpu)
    for check in gates:
        if check.status == "skipped":
            return Untimed(
                id=benchmark, forfeited=False, message=check.message, blocked_by=check.id
            )
    return None
