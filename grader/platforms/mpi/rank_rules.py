"""The built-in rules for MPI programs, which an assignment can list in its `rules`.

`SHARED_WORK` requires that the ranks divide the work. `COMMUNICATION` requires that their traffic
does not grow with the input, apart from distributing and gathering its arrays.

Example:
    rules = (rank_rules.SHARED_WORK, rank_rules.COMMUNICATION, MEMORY_ERRORS)
"""

from grader.platforms.rule import Rule

# The rules are judged on this many ranks, however few cores there are.
RANKS = 4

SHARED_WORK = Rule(
    "shared-work",
    "the ranks share the work",
    "Each rank should work on its own block of the input, and no other.",
)
COMMUNICATION = Rule(
    "communication",
    "traffic does not grow with n",
    "Let each rank compute what it needs by itself, and send only its result.",
)
