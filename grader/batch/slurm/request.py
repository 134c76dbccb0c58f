"""What a pass's jobs ask Slurm for."""

import math
from dataclasses import dataclass

from grader.batch.slurm import cluster
from grader.batch.slurm.spool import Stage
from grader.judging import Plan
from grader.model.course import Allocation, Slurm

# This much is added for the grader itself, and for a sandbox agent's copies of a job's files.
OWN_MEMORY_MB = 1024
# Slurm is asked for each sandbox's whole memory limit, so fewer share a node than in the pool.
CORES_PER_JOB = 4
DECIDE_THE_HARDWARE = ("partition", "constraint", "nodelist", "gres", "cpus-per-task", "exclusive")


@dataclass(frozen=True)
class Request:
    settings: Allocation
    cores: int
    options: cluster.Options

    @property
    def allocation(self) -> str:
        asked = ((name, self.options.get(name)) for name in DECIDE_THE_HARDWARE)
        return " ".join(n if value is True else f"{n}={value}" for n, value in asked if value)

    @property
    def at_once(self) -> int:
        return _at_once(self.cores)

    def shared_out(self, tasks: list[str], most_jobs: int) -> list[list[str]]:
        jobs = min(most_jobs, math.ceil(len(tasks) / self.settings.hand_ins))
        return [tasks[at::jobs] for at in range(jobs)]


def gpus_for(plan: Plan, slurm: Slurm) -> int:
    return int(plan.assignment.needs_gpu) if slurm.gpus is None else slurm.gpus


def request_for(plan: Plan, slurm: Slurm, stage: Stage) -> Request:
    """Build a stage's request. What the course does not set is limited by the largest node."""
    own: Allocation = getattr(slurm, stage)
    partition, gpus = own.partition or slurm.partition, gpus_for(plan, slurm)
    node = cluster.largest_node(partition)
    usual = CORES_PER_JOB if stage == "checking" else plan.settings.timed_cores
    cores = own.cores or min(usual, node.cores if node else usual)
    # Ask for more than our own limits, so that Slurm never ends a student's program.
    limits = plan.settings.limits.ceiling
    sandboxes = _at_once(cores) if stage == "checking" else 2
    memory = sandboxes * (limits.memory_mb + limits.disk_mb + OWN_MEMORY_MB)
    chosen = {**slurm.options, **own.options}
    fits = node and node.memory_mb >= memory and not any(each.startswith("mem") for each in chosen)
    options: dict[str, bool | int | str] = {
        "partition": partition or False,
        "account": slurm.account or False,
        "cpus-per-task": cores,
        "exclusive": own.exclusive,
        "gres": f"gpu:{gpus}" if gpus else False,
        "mem": f"{memory}M" if fits else False,
    }
    return Request(own, cores, options | chosen)


def _at_once(cores: int) -> int:
    return max(1, cores // CORES_PER_JOB)
