"""Grading on a Slurm cluster. Jobs outlive the grader, and leave their findings in RUN/slurm."""

from grader.batch.slurm.dispatch import grade_on_slurm, require_cluster
from grader.batch.slurm.overview import cancel_run, describe_run

__all__ = ["cancel_run", "describe_run", "grade_on_slurm", "require_cluster"]
