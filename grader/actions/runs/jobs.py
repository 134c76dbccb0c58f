"""Looking at a run's work on a cluster, and cancelling it."""

from pathlib import Path

from grader.batch.slurm import cancel_run, describe_run
from grader.store.run_folder import RUN_FILE, no_run


def describe_jobs(run: Path) -> list[str]:
    return list(describe_run(_existing(run)))


def cancel_jobs(run: Path) -> int:
    """Cancel the run's jobs, and return how many there were."""
    return cancel_run(_existing(run))


def _existing(run: Path) -> Path:
    if not (run / RUN_FILE).exists():
        raise no_run(run)
    return run
