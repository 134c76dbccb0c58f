"""A command for `check --watch` that is started early, and does its imports while it waits."""

import sys
from importlib import import_module

from grader.cli import main

NEEDED = (
    *("grader.cli.commands", "grader.actions.planning", "grader.actions.selfcheck.check"),
    *("grader.reports.junit", "grader.reports.terminal", "grader.api"),
)

if __name__ == "__main__":
    for name in NEEDED:
        import_module(name)
    if sys.stdin.readline():
        main()
