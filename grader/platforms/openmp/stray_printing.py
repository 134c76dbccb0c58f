"""Finding a case on which a function prints, in either language."""

from collections.abc import Callable, Sequence

from grader.platforms.program import CaseT, size_of
from grader.platforms.rule import Ruling
from grader.platforms.task import Task
from grader.util.text import counted, excerpt


def first_print(
    task: Task[CaseT], printed: Callable[[CaseT], str], cases: Sequence[CaseT]
) -> tuple[Ruling, CaseT]:
    """Find a case on which the function prints. A remark on an empty or tiny input is allowed."""
    ordinary = [case for case in cases if size_of(case) >= 2 * task.workers(case)] or cases
    for case in ordinary:
        # Twice, because a library may warn when it is first used.
        if printed(case) and (text := printed(case)):
            evidence = f"It prints on {case.describe()}."
            return Ruling(evidence, "stray_output", output=excerpt(text, lines=4)), case
    return Ruling(f"It was silent on {counted(len(ordinary), 'input')}."), cases[0]
