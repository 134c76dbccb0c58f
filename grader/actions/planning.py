"""From a course file, a sandbox's name and some paths to the plan that an action works with."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from grader.actions.selfcheck.detection import assignment_of
from grader.assignments import bundled
from grader.assignments.courses import open_course
from grader.assignments.settings import validate
from grader.intake import HandIn, one_hand_in
from grader.judging import Plan, portable_plan
from grader.judging.probing import on_this_machine
from grader.model.course import Course
from grader.util.errors import UsageError
from grader.util.seeds import PUBLIC_SEED


def valid_course(
    config: Path | None = None, sandbox: str | None = None, hand_ins: Sequence[Path] = ()
) -> Course:
    """Open and validate the course file, which is never looked for inside `hand_ins`."""
    course = open_course(config, hand_ins)
    validate(course)
    return course.with_sandbox(sandbox) if sandbox else course


def plan_for(
    course: Course,
    assignment: str,
    sandbox: str | None,
    private: Sequence[Path],
    config: Path | None,
    here: bool = True,
) -> Plan:
    """Make a plan with the public seed. Its `repeat` commands carry `sandbox` and `config`."""
    course = course.with_sandbox(sandbox) if sandbox else course
    # A reproducer that is passed on must never switch its reader's sandbox off.
    options = ["--sandbox", sandbox] if sandbox and sandbox != "none" else []
    options += ["--config", str(config.absolute())] if config else []
    plan = portable_plan(course, assignment, PUBLIC_SEED, private, options)
    return on_this_machine(plan) if here else plan


def own_work(
    assignment: str | None,
    path: Path | None,
    config: Path | None,
    sandbox: str | None,
    private: Iterable[Path] = (),
) -> tuple[Plan, HandIn]:
    """Find the student's work and its assignment.

    A lone argument is a path if it exists. A folder may be named after its assignment.
    """
    named = [each for each in (path, assignment and Path(assignment)) if each and each.exists()]
    is_elsewhere = path or any(each.is_dir() or each.suffix for each in named)
    course = valid_course(config, hand_ins=named if is_elsewhere else [Path()])
    if assignment and not path:
        if assignment in course.assignments:
            path = Path(assignment) if Path(assignment).is_dir() else None
        elif Path(assignment).exists() or set(assignment) & set("./"):
            path, assignment = Path(assignment), None
    if assignment and assignment not in course.assignments and str(path) in course.assignments:
        assignment, path = str(path), Path(assignment)
    path = path or Path()
    hand_in = one_hand_in(path)
    assignment = assignment or assignment_of(path, course)
    return plan_for(course, assignment, sandbox, [path, *private], config), hand_in


def example_folders(
    config: Path | None,
    examples: Path | None,
    assignments: Sequence[str] | None,
    own_too: bool = False,
) -> dict[str, Path]:
    """By assignment. The default is every one that has examples beside the course file.

    With `own_too`, the course's own assignments count without examples too.
    """
    course = open_course(config)
    examples = examples or course.path.parent / "submissions"
    own = course.assignments.keys() - bundled().keys() if own_too else set()
    names = assignments or [n for n in course.assignments if (examples / n).is_dir() or n in own]
    if not names:
        raise UsageError(f"{examples} holds no examples. Name their folder with --examples.")
    return {name: examples / name for name in names}
