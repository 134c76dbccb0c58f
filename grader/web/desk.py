"""What the server keeps while it runs. None of it is needed to know a grade."""

import hashlib
import logging
import secrets
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

from grader.actions.runs.executing import Execution
from grader.actions.runs.live import LiveRun
from grader.classroom.deductions import is_marked, rubric_items
from grader.classroom.student import Student
from grader.util.errors import GraderError
from grader.web.comparison import Comparison
from grader.web.regrades import Regrades

# The class's sheet and page are written once the desk has been left alone for a moment.
QUIET_SECONDS, LONGEST_WAIT_SECONDS = 1.5, 60
PRESENT_SECONDS = 30


class Presence(NamedTuple):
    author: str
    student: str
    at: float


class Desk:
    def __init__(
        self, run: Path, author: str, execution: Execution, against: Sequence[Path]
    ) -> None:
        self.live, self.author = LiveRun(run), author
        self.regrades = Regrades(run, execution)
        self.comparison = Comparison(self.live, against)
        self.used_at = 0.0
        self._key = str(self.live.book.folder.seed(self.assignment, None)).encode()
        self._handles: dict[str, str] = {}
        self._ids: dict[str, str] = {}
        self._to_mark: tuple[object, list[tuple[Student, bool]]] = None, []
        self._present: dict[str, Presence] = {}

    @property
    def assignment(self) -> str:
        return self.live.book.register.assignment

    def handle(self, id: str) -> str:
        """Return the code that stands for a student in links, and on pages while names
        are hidden.
        """
        if id not in self._handles:
            digest = hashlib.sha256(self._key + id.encode(errors="replace")).hexdigest()
            # As short as it can be, since people read it.
            self._handles[id] = next(
                digest[:n] for n in range(6, 65) if digest[:n] not in self._ids
            )
            self._ids[self._handles[id]] = id
        return self._handles[id]

    def student(self, handle: str) -> Student | None:
        students = self.live.book.students.by_id
        for id in students if handle not in self._ids else ():
            self.handle(id)
        return students.get(self._ids.get(handle, ""))

    def to_mark(self) -> list[tuple[Student, bool]]:
        """Return one member of each group that has handed in, and whether the group is marked."""
        book, rows = self.live.book, self.live.rows
        if self._to_mark[0] is not rows:
            items, everyone = list(rubric_items(book.settings)), book.students.by_id.values()
            due = [s for s in everyone if s.uploads and rows[s.id].status != "excused"]
            leads = {each.group[0]: each for each in due if book.settings.sections.documentation}
            self._to_mark = rows, [(each, is_marked(each, items)) for each in leads.values()]
        return self._to_mark[1]

    def progress(self) -> tuple[int, int, int]:
        """How many hand-ins are marked, of how many, and how many students await a result."""
        due, rows = self.to_mark(), self.live.rows.values()
        ungraded = sum(row.status == "ungraded" for row in rows)
        return sum(is_done for _, is_done in due), len(due), ungraded

    def note_presence(self, visitor: str, author: str, student: str) -> None:
        self._present[visitor] = Presence(author, student, time.monotonic())

    def others_present(self, visitor: str) -> dict[str, str]:
        """By student, who else has their marking screen open."""
        since = time.monotonic() - PRESENT_SECONDS
        others = (p for key, p in list(self._present.items()) if key != visitor and p.at > since)
        return {each.student: each.author for each in others}

    @staticmethod
    def new_visitor() -> str:
        return secrets.token_hex(8)

    @contextmanager
    def publishing(self) -> Iterator[None]:
        stop = threading.Event()
        thread = threading.Thread(target=self._publish_until, args=(stop,), daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
            with suppress(GraderError):
                while not self.live.publish():
                    continue

    def _publish_until(self, stop: threading.Event) -> None:
        published_at, pause = time.monotonic(), QUIET_SECONDS
        while not stop.wait(pause):
            now, pause = time.monotonic(), QUIET_SECONDS / 3
            if now - self.used_at < QUIET_SECONDS and now - published_at < LONGEST_WAIT_SECONDS:
                continue
            try:
                if self.live.publish():
                    published_at = now
                else:
                    pause = 0.01
            except GraderError as error:
                logging.getLogger(__name__).warning("%s", error)
                pause = LONGEST_WAIT_SECONDS
