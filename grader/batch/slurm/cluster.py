"""Running Slurm's commands. None needs job accounting, which not every cluster has."""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import NamedTuple

from submitit import SlurmExecutor
from submitit.core.utils import DelayedSubmission, FailedJobError, FailedSubmissionError

from grader.util.errors import MachineError, UsageError

Options = Mapping[str, bool | int | str]
COMMANDS = ("sbatch", "squeue", "scancel", "scontrol", "sinfo", "srun")
# These variables would override the course's options, hide jobs, or ask for confirmation.
PERSONAL_DEFAULTS = (
    *("SBATCH_", "SQUEUE_", "SINFO_", "SCANCEL_", "SCONTROL_"),
    *("SLURM_CLUSTERS", "SLURM_HINT"),
)
SECONDS_TO_ANSWER = 120
WARNING_SECONDS = 60
ENDED = {
    *("BOOT_FAIL", "CANCELLED", "COMPLETED", "DEADLINE", "FAILED", "NODE_FAIL"),
    *("OUT_OF_MEMORY", "PREEMPTED", "REVOKED", "TIMEOUT"),
}
# Slurm holds such a job for ever.
FAILED_TO_START = re.compile(r"failed.requeued.held|JobHoldMaxRequeue")
QUEUE_IS_FULL = re.compile(r"(Max|Grp)Submit|temporarily (unable|unavailable)")
OUT_OF_REACH = re.compile(r"Unable to contact|Socket timed out|Zero Bytes|standby mode")


class UnreachableError(MachineError):
    """The controller does not answer. Its jobs may well be running."""


class QueueFullError(MachineError):
    pass


class JobState(NamedTuple):
    name: str
    reason: str

    @property
    def is_stuck(self) -> bool:
        return self.name == "PENDING" and bool(FAILED_TO_START.search(self.reason))

    @property
    def has_ended(self) -> bool:
        return self.name in ENDED


class Node(NamedTuple):
    cores: int
    memory_mb: int


def require_slurm() -> None:
    for command in (each for each in COMMANDS if not shutil.which(each)):
        raise MachineError(f"Slurm's {command} is not on PATH. Use a login node of the cluster.")


def states(name: str) -> dict[str, JobState]:
    """Return the states of this user's jobs of that name. Slurm forgets ended jobs in minutes."""
    own = [f"--user={os.getuid()}", f"--name={name}", "--states=all", "--all"]
    rows = _ask("squeue", *own, "--array", "--noheader", "--format=%i|%T|%r").splitlines()
    return {job: JobState(state, why) for job, state, why in (row.split("|", 2) for row in rows)}


def live_jobs(name: str) -> list[str]:
    return [job for job, state in states(name).items() if not state.has_ended]


def cancel(jobs: Collection[str]) -> None:
    if jobs:
        _ask("scancel", "--quiet", *sorted(jobs))


def largest_array() -> int:
    limits = re.findall(
        r"(?:MaxArraySize\s*= |max_array_tasks=)(\d+)", _ask("scontrol", "show", "config")
    )
    return max(1, min(map(int, limits), default=1))


def largest_node(partition: str | None) -> Node | None:
    """Return the largest node of the partition (or the default one), or None if it has none."""
    chosen = [f"--partition={partition}"] if partition else []
    rows = map(
        str.split, _ask("sinfo", *chosen, "--exact", "--noheader", "--format=%P %c %m").splitlines()
    )
    nodes = [Node(int(cores), int(memory)) for name, cores, memory in rows if chosen or "*" in name]
    return max(nodes, default=None)


def submit(
    jobs: Sequence[Callable[[], None]], folder: Path, minutes: int, requeues: int, options: Options
) -> list[str]:
    """Submit one job array. Each job runs as its batch script, and so has the whole allocation."""
    python = f"exec {shlex.quote(sys.executable)} -P"
    executor = SlurmExecutor(folder, max_num_timeout=requeues, python=python)
    # The prefix B: signals only the batch script. Students' programs would die of the signal.
    own = {"signal": f"B:USR2@{WARNING_SECONDS}", "chdir": str(folder), "requeue": True}
    merged = {name: value for name, value in {**own, **options}.items() if value is not False}
    executor.update_parameters(
        time=minutes,
        use_srun=False,
        wckey=None,
        job_name=None,
        stderr_to_stdout=True,
        array_parallelism=len(jobs),
        additional_parameters=merged,
    )
    try:
        # submitit prints what it also raises.
        with redirect_stderr(io.StringIO()), _without_personal_defaults():
            return [job.job_id for job in executor.map_array(_Requeued(), jobs)]
    except (FailedJobError, FailedSubmissionError) as error:
        said = str(error).replace("sbatch: error: ", "")
        if QUEUE_IS_FULL.search(said):
            raise QueueFullError(said) from None
        if OUT_OF_REACH.search(said):
            raise UnreachableError(said) from None
        asked = " ".join(
            f"--{name}" + f"={value}" * (value is not True)
            for name, value in merged.items()
            if name not in own
        )
        raise UsageError(
            f"Slurm refused the jobs. {said}\nThey asked for --time={minutes} {asked}\n"
            "The [slurm] tables of grader.toml set these."
        ) from None
    except OSError as error:
        raise MachineError(f"Cannot write the jobs to {folder}: {error.strerror}") from error


class _Requeued:
    """Near its time limit a job goes back into the queue, and then skips what it has done."""

    def __call__(self, job: Callable[[], None]) -> None:
        job()

    def checkpoint(self, job: Callable[[], None]) -> DelayedSubmission:
        return DelayedSubmission(self, job)


@contextmanager
def _without_personal_defaults() -> Iterator[None]:
    """Hide the user's Slurm variables, as submitit cannot be given an environment for sbatch."""
    names = [name for name in os.environ if name.startswith(PERSONAL_DEFAULTS)]
    removed = {name: os.environ.pop(name) for name in names}
    try:
        yield
    finally:
        os.environ.update(removed)


def _ask(*argv: str) -> str:
    env = {n: value for n, value in os.environ.items() if not n.startswith(PERSONAL_DEFAULTS)}
    try:
        done = subprocess.run(
            argv,
            capture_output=True,
            text=True,
            errors="replace",
            env=env,
            timeout=SECONDS_TO_ANSWER,
        )
    except subprocess.TimeoutExpired:
        raise UnreachableError(f"{argv[0]} did not answer in {SECONDS_TO_ANSWER} s.") from None
    if done.returncode:
        raise UnreachableError(f"{argv[0]} failed: {done.stderr.strip()}")
    return done.stdout
