"""The ranking of similar pairs, which is made once and kept until a hand-in or a result changes."""

import threading
from collections.abc import Sequence
from pathlib import Path

from grader.actions.runs.live import LiveRun
from grader.actions.similar import ranked, sources_of_run
from grader.classroom.similarity.ranking import Ranking


class Comparison:
    def __init__(self, live: LiveRun, against: Sequence[Path]) -> None:
        self._live, self._against, self._lock = live, against, threading.Lock()
        self._kept: tuple[object, Ranking] | None = None

    def ranking(self) -> Ranking:
        """Return the ranking. It is computed without the run's lock, so that marking can go on."""
        with self._lock:
            with self._live.reading() as live:
                students = live.book.students.by_id.items()
                state = [(s.person, s.version, live.rows[id].failed) for id, s in students]
                if self._kept and self._kept[0] == state:
                    return self._kept[1]
                sources = sources_of_run(live.book)
            self._kept = state, ranked(sources, self._against)
            return self._kept[1]
