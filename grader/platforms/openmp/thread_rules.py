"""The built-in rules for programs with threads, which an assignment can list in its `rules`.

They are `SHARED_WORK`, `DATA_RACES`, `WARNINGS` and `STRAY_PRINTING`.

Example:
    shared = thread_rules.SHARED_WORK.reworded(advice="Give each thread its own rows.")
    rules = (shared, thread_rules.DATA_RACES, MEMORY_ERRORS)
"""

from grader.platforms.rule import Rule

# The rules are judged on this many threads, however few cores there are.
THREADS = 8

SHARED_WORK = Rule(
    "shared-work",
    "the threads share the work",
    "Each thread should work on its own part while the others work on theirs.",
)
DATA_RACES = Rule(
    "data-races",
    "no data races",
    "Make the variable private, let one thread write it, make both accesses atomic, or put a "
    "barrier between the two lines. A race may give right answers a thousand times, and then "
    "a wrong one.",
    explains_failures=True,
)
WARNINGS = Rule(
    "warnings", "no warnings under -Wall", "Build with -Wall, and mend what it reports."
)
STRAY_PRINTING = Rule("stray-printing", "the function prints nothing", "Leave printing to main.")
