from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from grader.cli import options
from grader.util.text import counted


def init(
    folder: Annotated[
        Path, typer.Argument(help="Create the course's files in this folder.")
    ] = Path(),
    source: Annotated[
        str | None,
        typer.Option(
            help="Have CI install the grader from this URL. The default is the place that this "
            "grader was installed from."
        ),
    ] = None,
) -> None:
    """Start a course's repository, with a course file, examples and CI."""
    from grader.actions.publishing.new_course import start_course

    source = start_course(folder, source)
    options.out.print(
        f"Started a course in {folder.resolve()}. Read its README.md next.", soft_wrap=True
    )
    if source is None or "file://" in source:
        options.err.print(
            "Only this machine can install the grader that requirements.txt names. "
            "For CI, put its git URL there.",
            soft_wrap=True,
        )


class PlatformName(StrEnum):
    OPENMP = "openmp"
    MPI = "mpi"
    CUDA = "cuda"


def new(
    name: Annotated[
        str,
        typer.Argument(
            help="Name the new assignment, such as mat-mul. The function that students write is "
            "named after it."
        ),
    ],
    platform: Annotated[
        PlatformName,
        typer.Option(case_sensitive=False, help="Choose what the students will program with."),
    ],
    config: options.Config = None,
) -> None:
    """Write a small working assignment for you to change.

    Its files go beside the course file.
    """
    from grader.actions.publishing.new_assignment import start_assignment

    options.out.print(*start_assignment(name, platform.value, config), sep="\n", soft_wrap=True)
    options.out.print(
        "Edit assignment.py and the solutions. Then run `grader doctor` and `grader verify`.\n"
        "Speed is not marked until you add a benchmark. `grader calibrate` proposes one.",
        soft_wrap=True,
    )


def kit(
    out: Annotated[
        Path,
        typer.Option(
            help="Write the kit to this folder. Give a new folder, or an earlier kit to update it."
        ),
    ],
    assignment: options.Assignments = None,
    url: Annotated[
        str | None,
        typer.Option(
            help="Give the URL at which you will publish the kit, in a form that pip can install."
        ),
    ] = None,
    config: options.Config = None,
) -> None:
    """Write the students' kit: the checks, starter code and specification.

    The kit holds no solution.
    """
    from grader.actions.planning import valid_course
    from grader.actions.publishing.kit import publish_kit

    kit = publish_kit(valid_course(config), out, assignment, url)
    written = f"{out}: {counted(len(kit.files), 'file')}, for {', '.join(kit.assignments)}."
    options.out.print(f"{written} Students begin with its README.md.", soft_wrap=True)
    for name, (public, kept_back) in kit.added.items():
        for verb, files in (("Published", list(public)), ("Kept back", kept_back)):
            if files:
                options.out.print(f"{verb} of {name}: {', '.join(files)}", soft_wrap=True)
    if not url:
        options.out.print(
            "You gave no --url, so set the GitHub Actions variable GRADER_KIT to the kit's URL."
        )


def gradescope(
    assignment: options.AssignmentArgument,
    out: Annotated[
        Path,
        typer.Option(
            help="Write the autograder to this zip. Keep it from students, because it holds the "
            "secret seed of the test inputs."
        ),
    ],
    minutes: Annotated[
        int,
        typer.Option(
            min=1,
            max=40,
            help="Give the autograder timeout that you set in Gradescope, in minutes.",
        ),
    ] = 10,
    seed: options.Seed = None,
    config: options.Config = None,
) -> None:
    """Write an autograder for Gradescope, which marks correctness."""
    from grader.actions.planning import valid_course
    from grader.actions.publishing.bundle import write_bundle

    options.require_suffix(out, ".zip")
    course = valid_course(config)
    write_bundle(course, assignment, out, seed, minutes)
    points = course.assignments[assignment].sections.correctness
    options.out.print(
        f"Upload {out} to Gradescope. Set the autograder's points to {points:g}, and choose the "
        "largest container.",
        soft_wrap=True,
    )
