"""Running one hand-in on one given case."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from grader.intake import HandIn, HandInError
from grader.judging.benches import open_bench
from grader.judging.check_pass import read_hand_in
from grader.judging.plan import Plan
from grader.judging.probing import prove_toolchain
from grader.judging.timing.locks import claim_machine
from grader.model.results import Failure
from grader.platforms.program import Case
from grader.platforms.rule import UnjudgedError
from grader.util.errors import MachineError, UsageError


def read_case(plan: Plan, text: str) -> Case:
    try:
        content = text if text.lstrip().startswith("{") else Path(text).read_text("utf-8-sig")
        case: Case = plan.assignment.case_type.model_validate_json(content)
    except (OSError, UnicodeDecodeError):
        raise UsageError(f"The case {text} is neither JSON nor a readable UTF-8 file.") from None
    except ValidationError as error:
        problems: dict[str, str] = {}
        for each in error.errors():
            problems.setdefault(str(each["loc"][0]) if each["loc"] else "JSON", each["msg"])
        listed = "; ".join(f"{key}: {problem}" for key, problem in problems.items())
        raise UsageError(f"That is no case of {plan.name}. {listed}") from None
    return case


def repeat_case(
    plan: Plan, hand_in: HandIn, case: Case, programs: Sequence[str]
) -> dict[str, Failure | None]:
    if plan.obstacle:
        raise MachineError(f"It cannot be run: {plan.obstacle}")
    try:
        files = read_hand_in(plan, hand_in).files
    except HandInError as error:
        return dict.fromkeys(programs, error.failure)
    verdicts: dict[str, Failure | None] = {}
    with claim_machine(plan.course.timing, alone=False), open_bench(plan) as bench:
        for name in programs:
            program = plan.assignment.build(bench, files, name).made
            if isinstance(program, Failure):
                verdicts[name] = program
                continue
            try:
                verdicts[name] = (program.isolated() or program).judge(bench, case)
            except UnjudgedError as why:
                raise MachineError(f"It cannot be run: {why}") from None
    if all(verdicts.values()):
        prove_toolchain(plan)
    return verdicts
