"""Grading, pulling and pushing in the background, while the marking goes on."""

import threading
import traceback
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.actions.runs.executing import Execution, Graded
from grader.model.results import Record
from grader.util.errors import GraderError

Grading = Callable[[Path, Execution, "Regrade"], Graded | None]


@dataclass
class Regrade:
    before: Mapping[str, Record | None]
    """For each of its students, their result when it was asked for."""
    title: str = ""
    """The job's title, if it is not a regrade."""
    stage: str = "waiting for its turn"
    news: list[str] = field(default_factory=list)
    error: str = ""
    has_ended: bool = False

    def keep(self, finished: int, checked: int) -> None:
        return

    def expect(self, stage: str, count: int) -> None:
        self.stage = stage

    def advance(self, stage: str, record: Record) -> None:
        self.stage = stage

    def count(self, done: int, total: int) -> None:
        self.stage = f"at {done:,} of {total:,}"

    def say(self, news: str) -> None:
        self.news.append(news)


class Regrades:
    def __init__(self, run: Path, execution: Execution) -> None:
        # More jobs would be processes, which a thread must not start: they end with it.
        self._run, self._execution = run, replace(execution, jobs=1)
        self.all: list[Regrade] = []

    def start(self, before: Mapping[str, Record | None], grade: Grading, title: str = "") -> int:
        self.all.append(regrade := Regrade(before, title))
        threading.Thread(target=self._work, args=(regrade, grade), daemon=True).start()
        return next(at for at, each in enumerate(self.all) if each is regrade)

    def _work(self, regrade: Regrade, grade: Grading) -> None:
        try:
            graded = grade(self._run, self._execution, regrade)
            faults = graded.faults.values() if graded else ()
            regrade.error = next((each.strip().splitlines()[-1] for each in faults), "")
        except GraderError as error:
            regrade.error = str(error)
        except Exception as error:
            traceback.print_exc()
            regrade.error = f"The grader itself failed with {type(error).__name__}."
        finally:
            regrade.has_ended = True
