"""A progress bar on a terminal, and a line for each hand-in in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from rich.progress import (
    BarColumn,
    MofNCompleteColumn,
    Progress,
    Task,
    TextColumn,
    TimeElapsedColumn,
)

from grader.cli.options import err
from grader.util.text import counted, printable

if TYPE_CHECKING:
    from grader.model.results import Record


class BatchProgress:
    def __init__(self, bars: Progress, log: bool) -> None:
        self._bars = bars
        self._log = log

    def keep(self, finished: int, checked: int) -> None:
        if finished or checked:
            untimed = f", and {checked} left to time" if checked else ""
            kept = f"Unchanged since the last run: {counted(finished, 'result')}{untimed}."
            err.print(f"{kept} Add --again to grade them again.", soft_wrap=True)

    def expect(self, stage: str, count: int) -> None:
        if task := self._task(stage):
            self._bars.update(task.id, total=(task.total or 0) + count)
        else:
            self._bars.add_task(stage, total=count)

    def advance(self, stage: str, record: "Record") -> None:
        task = self._task(stage)
        assert task is not None
        self._bars.advance(task.id)
        if self._log:
            line = f"{stage} {task.completed:g}/{task.total:g}: {record.student}"
            err.print(line, soft_wrap=True)

    def say(self, news: str) -> None:
        err.print(printable(news), soft_wrap=True)

    def _task(self, stage: str) -> Task | None:
        return next((each for each in self._bars.tasks if each.description == stage), None)


@contextmanager
def progress(log: bool = True) -> Iterator[BatchProgress]:
    columns = (
        TextColumn("{task.description:<9}"),
        BarColumn(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
    )
    # Redrawing takes a core from a timed run, so it is rare.
    with Progress(
        *columns, console=err, transient=True, refresh_per_second=1, disable=not err.is_terminal
    ) as bars:
        yield BatchProgress(bars, log and not err.is_terminal)
