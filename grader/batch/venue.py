"""Where a command's work would run, and whether that would improve on an earlier result.

Results from several machines merge: each stays until a place comes that can do better.
"""

from dataclasses import dataclass
from typing import Self

from grader.judging import Plan
from grader.judging.probing import machine_of
from grader.model.results import Findings, Machine
from grader.model.scoring import score


@dataclass(frozen=True)
class Venue:
    cores: int
    machine: Machine | None = None
    allocation: str | None = None
    """What Slurm will be asked for. On a cluster, the machine is not known beforehand."""

    @classmethod
    def here(cls, plan: Plan) -> Self:
        return cls(len(plan.host.cores), machine=machine_of(plan))

    def should_check_again(self, plan: Plan, earlier: Findings) -> bool:
        if plan.host.no_gpu and earlier.machine.gpu:
            return False
        ran = {check.program for check in earlier.checks if check.cases_run}
        # A rule lacked a tool that may have been installed since.
        unjudged = any(check.is_pending and check.program in ran for check in earlier.checks)
        return unjudged or awaits_a_gpu(plan, earlier) or self._has_other_tools(earlier.machine)

    def should_time_again(self, plan: Plan, earlier: Findings) -> bool:
        if not (machines := earlier.timed_on):
            return True
        if all(map(self._is, machines)):
            return False
        had = min(plan.settings.timed_cores, *(machine.cores for machine in machines))
        state = score(earlier, plan.course).sections["performance"].state
        unsettled = state == "provisional" or had < plan.settings.timed_cores
        return unsettled and self.cores >= had

    def _is(self, other: Machine) -> bool:
        if not (own := self.machine):
            return other.allocation == self.allocation
        return (own.hardware, own.cores) == (other.hardware, other.cores)

    def _has_other_tools(self, other: Machine) -> bool:
        """Tell whether this is the same machine with another sandbox or toolchain."""
        if not (own := self.machine) or other.allocation or not self._is(other):
            return False
        return (own.sandbox, own.toolchain) != (other.sandbox, other.toolchain)


def awaits_a_gpu(plan: Plan, earlier: Findings) -> bool:
    """Tell whether a GPU, which the earlier run lacked, could now settle its result.

    It could if a check is pending or was left to chance, or if a core check failed.
    """
    if not plan.assignment.needs_gpu or plan.host.no_gpu or earlier.machine.gpu:
        return False
    failed = (check for check in earlier.checks if check.status == "failed")
    skipped = any(check.is_pending for check in earlier.checks)
    unsettled = skipped or bool(earlier.left_to_chance)
    return unsettled or any(plan.settings.is_core(check.id) for check in failed)
