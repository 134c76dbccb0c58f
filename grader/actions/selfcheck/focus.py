"""Running just some of the checks, as they would run among the others."""

from collections.abc import Collection
from dataclasses import replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from grader.intake import HandIn
from grader.judging import Plan, check_hand_in
from grader.judging.steps import build_step
from grader.model.course import suggestion
from grader.model.results import Record
from grader.model.scoring import score
from grader.util.errors import UsageError


class Item(NamedTuple):
    id: str
    title: str
    program: str


def items_of(plan: Plan) -> list[Item]:
    """Each build, check and rule, in the order in which they run."""
    items = []
    for program in plan.assignment.programs:
        items.append(Item(*build_step(plan.assignment, program), program))
        items += [Item(check.id, check.title, program) for check, _ in plan.checks_of(program)]
        items += [Item(rule.id, rule.title, program) for rule, _ in plan.rules_of(program)]
    return items


def matching(plan: Plan, patterns: Collection[str]) -> set[str]:
    known, found = [item.id for item in items_of(plan)], set()
    for pattern in patterns:
        if not (matches := {name for name in known if fnmatchcase(name, pattern)}):
            raise UsageError(
                f"{plan.name} has no check {pattern}{suggestion(pattern, known)}. "
                f"It has {', '.join(known)}."
            )
        found |= matches
    return found


def check_just(plan: Plan, hand_in: HandIn, wanted: Collection[str]) -> Record:
    """Run only the wanted checks. The other marks stay pending."""
    names, order = set(wanted), list(plan.assignment.programs)
    programs = {item.program for item in items_of(plan) if item.id in wanted}
    for rule, _ in plan.rules_of(None):
        if rule.id in wanted:  # it takes the checks' cases, and may compare with earlier programs
            names.update(check.id for check, _ in plan.checks_of(rule.program))
            programs.update(order[: order.index(rule.program)])
    narrowed = plan.narrowed(names)
    if plan.preview and plan.preview.program not in programs:
        narrowed = replace(narrowed, preview=None)
    hand_in = replace(hand_in, programs=[name for name in order if name in programs])
    checked = check_hand_in(narrowed, hand_in)
    # Also for the rules that did not run, since they decide what each check is worth.
    foreign = [
        rule.id
        for rule, _ in plan.rules_of(None)
        if checked.programs and rule.name not in checked.judgeable
    ]
    notes = [f"{name} does not apply to this language." for name in foreign if name in wanted]
    update = {"inapplicable": foreign, "notes": checked.findings.notes + notes}
    return score(checked.findings.model_copy(update=update), plan.course)
