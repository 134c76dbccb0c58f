"""Merging a new result with the one that it replaces, so that no fault loses a measurement."""

from collections.abc import Collection

from grader.model.results import CheckResult, Findings
from grader.sandbox import WEAK_SANDBOXES


def with_earlier(new: Findings, old: Findings | None, benchmarks: Collection[str]) -> Findings:
    """Fill in what `new` leaves pending from what `old` found for the same code."""
    if not (old and old.checks):
        return new
    if not new.checks:
        return old
    weak = old.machine.sandbox in WEAK_SANDBOXES and old.machine.sandbox != new.machine.sandbox
    if weak or old.subject != new.subject:
        return new
    checks = [_judged(check, new, old) for check in new.checks]
    forfeited = {each.id for each in new.untimed if each.forfeited}
    kept = (_settled(old) - _settled(new) - forfeited) & set(benchmarks)
    if not kept:
        return new.model_copy(update={"checks": checks})
    steps = {f"timed-{name}" for name in kept} - {check.id for check in checks}
    return new.model_copy(
        update={
            "checks": checks + [check for check in old.checks if check.id in steps],
            "benchmarks": new.benchmarks + [each for each in old.benchmarks if each.id in kept],
            "untimed": [each for each in new.untimed if each.id not in kept]
            + [each for each in old.untimed if each.id in kept],
            "scaling": new.scaling or old.scaling,
            **({} if new.profiles else {"diagnosis": old.diagnosis, "profiles": old.profiles}),
            "fault": old.fault,
            # The timing is still due, and the next command that can will repeat it.
            "keys": new.keys and new.keys.model_copy(update={"timing": ""}),
        }
    )


def _settled(findings: Findings) -> set[str]:
    """Return the benchmarks that have run, and have either been timed or failed."""
    failed = (each.id for each in findings.untimed if each.forfeited and not each.blocked_by)
    return {*(each.id for each in findings.benchmarks), *failed}


def _judged(check: CheckResult, new: Findings, old: Findings) -> CheckResult:
    """Keep the earlier verdict of a pending check, as this machine may lack its tool or GPU."""
    if not (check.is_pending and new.keys and old.keys and new.keys.checks == old.keys.checks):
        return check
    same = (each for each in old.checks if each.id == check.id and each.status != "skipped")
    if (earlier := next(same, None)) and new.keys.each.get(check.id) == old.keys.each.get(check.id):
        return earlier.model_copy(update={"machine": earlier.machine or old.machine})
    return check
