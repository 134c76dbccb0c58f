"""Explaining why a correct hand-in is slow. This changes no mark, even if it fails.

measured   threads and ranks, after their timed runs
modelled   CUDA, in the emulator on any machine
ranking    from findings to the record's list
"""

from grader.judging.slowness.measured import Diagnoser, Subject
from grader.judging.slowness.modelled import with_modelled_diagnosis

__all__ = ["Diagnoser", "Subject", "with_modelled_diagnosis"]
