"""Following each student through the runs of a term, and counting their free late days."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from grader.classroom.roster import identified
from grader.classroom.rows import Rows
from grader.model.people import Person


@dataclass(frozen=True)
class TermRun:
    path: Path
    most_points: float
    people: Sequence[Person]
    rows: Rows
    costly_days: dict[str, int]
    """By student, the days of lateness that would carry a penalty."""


@dataclass
class Ledger:
    free_days: int
    runs: list[TermRun] = field(default_factory=list)
    people: list[Person] = field(default_factory=list)
    ids: list[dict[str, str]] = field(default_factory=list)
    """For each run, what it calls each student of the term."""
    spent: Counter[str] = field(default_factory=Counter)
    in_doubt: set[str] = field(default_factory=set)
    """The students with a hand-in of unknown time, which may still use up free days."""
    is_in_force: bool = True
    """The runs themselves have these figures."""

    def enter(self, run: TermRun) -> tuple[dict[str, int], set[str]]:
        """Add a run.

        Return the free days that each student spent before it, and for whom that is unsure.
        """
        self.people, in_term = identified(self.people, run.people, whole_class=False)
        before = {own: self.spent[id] for own, id in in_term.items() if self.spent[id]}
        in_doubt = {own for own, id in in_term.items() if id in self.in_doubt}
        for own, id in in_term.items():
            self.spent[id] = min(self.free_days, self.spent[id] + run.costly_days[own])
            if run.rows[own].days_late is None:
                self.in_doubt.add(id)
        self.runs.append(run)
        self.ids.append({id: own for own, id in in_term.items()})
        return before, in_doubt
