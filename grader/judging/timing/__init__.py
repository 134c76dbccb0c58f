"""Timing the submission and the reference in turn, on the same cores and inputs."""

from grader.judging.timing.paired import Contestant, Race

__all__ = ["Contestant", "Race"]
