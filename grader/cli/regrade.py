from typing import Annotated

import typer

from grader.cli import options, runs
from grader.errors import UsageError


def regrade(
    run: runs.RunArgument,
    only: Annotated[
        list[str] | None, typer.Option(help="Just this student. May be repeated.")
    ] = None,
    check: Annotated[
        list[str] | None,
        typer.Option(help="Just this check, rule or benchmark, or performance. May be repeated."),
    ] = None,
    no_perf: options.NoPerf = False,
    sandbox: options.Sandbox = None,
    jobs: options.Jobs = None,
    executor: runs.Executor = runs.ExecutorName.LOCAL,
    detach: runs.Detach = False,
    config: runs.RunConfig = None,
    reason: runs.Reason = "",
    author: runs.Author = None,
) -> None:
    """Run students or checks again, and show the grades before and after."""
    from grader.course import suggestion
    from grader.gradebook import Gradebook

    runs.check_executor(executor, detach, jobs)
    with Gradebook.open(run) as book:
        before, seed = book.stored_rows(), book.folder.seed(book.register.assignment, None)
        runs.reload_course(book, config)
        benchmarks = list(book.settings.enabled_benchmarks)
        known = [*book.settings.enabled_checks, *book.settings.enabled_rules, *benchmarks]
        just = [
            each
            for name in check or []
            for each in (benchmarks if name == "performance" else [name])
        ]
        for name in set(just) - set(known):
            raise UsageError(f"There is no enabled check {name}{suggestion(name, known)}.")
        if no_perf and set(just) & set(benchmarks):
            raise UsageError("A benchmark is timed, so leave out --no-perf.")
        students = [book.students.find(id) for id in only or book.students.by_id]
        for student in (each for each in students if only and not each.uploads):
            raise UsageError(f"{run} holds no upload of {student.id}. Give it to `grader grade`.")
        who = runs.author_of(author)
        book.record_marks(
            book.marker(each, who, reason).mark("regrade", items=just)
            for each in students
            if each.uploads
        )
        book.refresh()
        if executor == runs.ExecutorName.LOCAL:
            sandbox = runs.sandbox_of(book, sandbox)
        finished = runs.grade_students(
            book,
            students,
            sandbox,
            seed=seed,
            jobs=jobs,
            timed=not no_perf,
            again=not just,
            just=just,
            executor=executor,
            detach=detach,
        )
        runs.show_changes(before, book.rows)
        if finished:
            runs.raise_faults(book, students)


def rescore(
    run: runs.RunArgument,
    config: runs.RunConfig = None,
    roster: runs.RosterFile = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only show what would change.")
    ] = False,
) -> None:
    """Apply new weights, a deadline or a roster without running anything."""
    from grader.gradebook import Gradebook

    people = runs.chosen_roster(roster)
    with Gradebook.open(run) as book:
        before = book.stored_rows()
        runs.reload_course(book, config)
        if people:
            book.enrol(people)
        if dry_run:
            runs.show_changes(before, book.preview())
            return
        book.refresh(all_pages=True)
        runs.show_changes(before, book.rows)
        runs.show_queue(book)
