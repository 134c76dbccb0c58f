"""Grading many hand-ins, and the files of a run folder."""

from grader.batch.backlog import Observer
from grader.batch.grade import grade_batch

__all__ = ["Observer", "grade_batch"]
