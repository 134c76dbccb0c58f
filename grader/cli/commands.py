"""The subcommands. Each imports its action only when it runs."""

from typing import Annotated

import typer

from grader.cli import (
    calibrate,
    canvas,
    check,
    doctor,
    export,
    grade,
    jobs,
    mark,
    options,
    pack,
    publish,
    regrade,
    repeat,
    resolve,
    serve,
    share,
    similar,
    term,
    verify,
    warps,
)

app = typer.Typer(
    help="Grade CUDA, MPI and OpenMP assignments in a sandbox.",
    epilog="Run `grader COMMAND --help` to see a command's options and an example.",
    no_args_is_help=True,
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
    pretty_exceptions_enable=False,
)
STUDENTS, TAS, INSTRUCTORS, EVERYONE = "For students", "For TAs", "For instructors", "For everyone"

# The help lists the groups and their commands in this order.
for group, command, examples in (
    (STUDENTS, check.check, ["grader check", "grader check prefix-sum scan.cpp --no-perf"]),
    (
        STUDENTS,
        repeat.repeat,
        ["""grader repeat prefix-sum scan.cpp '{"values":[1,1],"threads":3}'"""],
    ),
    (STUDENTS, pack.pack, ["grader pack prefix-sum --out hw1.zip"]),
    (TAS, grade.grade, ["grader grade submissions.zip --assignment sieve --out runs/hw2"]),
    (TAS, jobs.jobs, ["grader jobs runs/hw2"]),
    (TAS, serve.serve, ["grader serve runs/hw2"]),
    (
        TAS,
        resolve.resolve,
        [
            "grader resolve runs/hw2",
            'grader resolve runs/hw2 s04 --keep final.cpp --reason "as the README says"',
        ],
    ),
    (TAS, mark.split, ["grader split runs/hw2 alice bob"]),
    (
        TAS,
        mark.mark,
        [
            'grader mark runs/hw2 s02 documentation=10 --comment "A clear plot."',
            'grader mark runs/hw2 s04 --extension 2 --reason "illness"',
        ],
    ),
    (TAS, regrade.regrade, ['grader regrade runs/hw2 --only s01 --reason "appeal"']),
    (TAS, regrade.rescore, ["grader rescore runs/hw2 --roster gradebook.csv --dry-run"]),
    (TAS, similar.similar, ["grader similar runs/hw2 --top 5 --pages evidence"]),
    (
        TAS,
        export.export,
        [
            "grader export runs/hw2 --format canvas --sheet gradebook.csv --out upload.csv",
            "grader export runs/hw2 --format feedback --out pages",
        ],
    ),
    (TAS, share.share, ["grader share runs/hw2 course-tas"]),
    (INSTRUCTORS, publish.init, ["grader init my-course"]),
    (INSTRUCTORS, publish.new, ["grader new mat-mul --platform openmp"]),
    (INSTRUCTORS, verify.verify, ["grader verify --assignment prefix-sum --no-perf"]),
    (INSTRUCTORS, calibrate.calibrate, ["grader calibrate --assignment prefix-sum"]),
    (
        INSTRUCTORS,
        publish.kit,
        ["grader kit --out kit --url git+https://example.edu/course/kit.git"],
    ),
    (INSTRUCTORS, publish.gradescope, ["grader gradescope prefix-sum --out bundle.zip"]),
    (
        INSTRUCTORS,
        term.term,
        ["grader term runs/hw1 runs/hw2 runs/hw3 --free-days 3 --out term.csv"],
    ),
    (EVERYONE, doctor.doctor, ["grader doctor"]),
    (
        EVERYONE,
        warps.warps,
        [
            "grader warps --gpu g80 --latency 200 --instructions 4",
            "grader warps --gpu h100 --block 256 --registers 64",
        ],
    ),
):
    app.command(rich_help_panel=group, epilog=options.examples(*examples))(command)
app.add_typer(canvas.app, name="canvas", rich_help_panel=TAS)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"pargrade {version('pargrade')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Print the version.")
    ] = False,
) -> None:
    pass
