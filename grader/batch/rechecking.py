"""Running some checks or benchmarks again, and leaving the other findings as they are."""

from collections.abc import Collection
from dataclasses import replace

from grader.intake import HandIn
from grader.judging import Plan, check_hand_in
from grader.judging.check_pass import untimed_after
from grader.judging.probing import machine_of
from grader.model.results import CheckResult, Findings, Keys


def rechecked(
    plan: Plan, hand_in: HandIn, earlier: Findings, just: Collection[str], keys: Keys
) -> Findings:
    """Run the checks named in `just` again. Named benchmarks are cleared, to be timed later."""
    results = {check.id: check for check in earlier.checks}
    before, programs = dict(results), plan.assignment.programs
    place = {"machine": None if machine_of(plan) == earlier.machine else machine_of(plan)}
    for count in range(1, len(programs) + 1):  # a rule may compare with earlier programs
        fresh = _fresh_results(plan, replace(hand_in, programs=programs[:count]), results, just)
        results |= {name: check.model_copy(update=place) for name, check in fresh.items()}
    unjudged = {name for name in just if name in plan.settings.rules and name not in results}
    checks = [check for check in results.values() if not check.is_timing]
    # What was timed on a GPU stays, even if there is none here.
    timed = {each.id for each in earlier.benchmarks} - set(just)
    untimed = untimed_after(plan, checks, plan.emulates)
    untimed = [each for each in untimed if each.blocked_by or each.id not in timed]
    closed = {each.id for each in untimed}
    steps = {f"timed-{name}" for name in (*just, *closed)}
    # A benchmark that a failed check blocked is due once that check passes.
    untimed += [u for u in earlier.untimed if u.id not in {*just, *closed} and not u.blocked_by]
    each = {name: key for name, key in keys.each.items() if name in just}
    return earlier.model_copy(
        update={
            "checks": [check for check in results.values() if check.id not in steps],
            "benchmarks": [b for b in earlier.benchmarks if b.id not in {*just, *closed}],
            "untimed": untimed,
            "fault": None,
            "suggested_fix": earlier.suggested_fix if _same_verdicts(results, before) else None,
            "inapplicable": sorted({*earlier.inapplicable, *unjudged}),
            "keys": earlier.keys
            and earlier.keys.model_copy(update={"each": earlier.keys.each | each}),
        }
    )


def _fresh_results(
    plan: Plan, hand_in: HandIn, earlier: dict[str, CheckResult], just: Collection[str]
) -> dict[str, CheckResult]:
    """Recheck the last program. Rules depend on the checks' cases and verdicts, so may run too."""
    program = hand_in.programs[-1]
    checks = [check.id for check, _ in plan.checks_of(program)]
    rules = [rule.id for rule, _ in plan.rules_of(program)]
    wanted = {*checks, *rules} & set(just)
    if not wanted:
        return {}
    if wanted.isdisjoint(rules):
        fresh = _results(plan.narrowed(wanted), hand_in)
        if _same_verdicts(fresh, earlier):
            return fresh
    else:
        fresh = _results(plan.narrowed({*checks, *wanted}), hand_in)
        # If a rule fails, an earlier rule may have been charged for the same lines.
        kept = all(fresh[name].status != "failed" for name in wanted & fresh.keys())
        if kept and _same_verdicts({n: c for n, c in fresh.items() if n in checks}, earlier):
            return {name: check for name, check in fresh.items() if name in wanted}
    whole = _results(plan.narrowed({*checks, *rules}), hand_in)
    # A check that was not asked for keeps its verdict, unless it never had one.
    judged = {name for name in checks if name in earlier and earlier[name].status != "skipped"}
    return {name: check for name, check in whole.items() if name in wanted or name not in judged}


def _same_verdicts(fresh: dict[str, CheckResult], earlier: dict[str, CheckResult]) -> bool:
    return all(
        name in earlier
        and (earlier[name].status, earlier[name].reason) == (each.status, each.reason)
        for name, each in fresh.items()
    )


def _results(plan: Plan, hand_in: HandIn) -> dict[str, CheckResult]:
    checks = check_hand_in(plan, hand_in).findings.checks
    return {each.id: each for each in checks if each.program in (hand_in.programs[-1], None)}
