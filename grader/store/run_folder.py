"""The files of a run folder."""

import os
import secrets
import shutil
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import Field, ValidationError

from grader.model.results import Record
from grader.model.stored import Stored
from grader.store.access import RUN_FILE as RUN_FILE
from grader.store.access import Access
from grader.store.files import remove_drafts, write_atomically
from grader.store.locks import GRADER_LOCK, RUN_LOCK, locked_for_reading, locked_for_writing
from grader.util.errors import UsageError

CLASS_FILE, MARKS_FILE, EXPORTS_FILE = "class.json", "marks.json", "exports.json"
GRADES_FILE, HAND_INS, ORDERS_FILE, SPOOL = "grades.csv", "hand-ins", "cluster.json", "slurm"
CLASS_PAGE = "report/index.html"
OWN_NAMES = (
    *(RUN_FILE, CLASS_FILE, MARKS_FILE, EXPORTS_FILE, ORDERS_FILE, GRADES_FILE),
    *(RUN_LOCK, GRADER_LOCK, HAND_INS, "results", "feedback", "failures", "report", "marking"),
    SPOOL,
)
StoredT = TypeVar("StoredT", bound=Stored)


class RunFile(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    assignment: str
    seed: int


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @contextmanager
    def locked(self, writing: bool = True, tidy: bool = False) -> Iterator[None]:
        """With `tidy`, a writer clears away drafts, but not in the spool, which has no lock."""
        with locked_for_writing(self.path) if writing else locked_for_reading(self.path) as alone:
            if tidy and alone:
                remove_drafts(self.path, but_in=self.path / SPOOL)
            yield

    @property
    def access(self) -> Access:
        return Access.of(self.path)

    def restrict(self, access: Access, anew: bool = False) -> None:
        """Set who may open the run.

        Unless `anew`, skip subfolders that are already right, and a folder that has other uses.
        """
        entries = set(self.path.iterdir())
        own = {each for each in entries if each.name in OWN_NAMES}
        if anew or own == entries:
            access.apply(self.path)
        # The jobs' pickles are code that their owner will run.
        for entry in own - {self.path / SPOOL}:
            if anew or not access.fits(entry):
                access.apply_below(entry)

    def owns(self, place: Path) -> bool:
        """Whether to write there would overwrite a part of the run."""
        run, place = self.path.resolve(), place.resolve()
        return any(place.is_relative_to(run / name) for name in OWN_NAMES)

    def assignment(self) -> str | None:
        run = self.read(RUN_FILE, RunFile)
        return run.assignment if run else None

    def seed(self, assignment: str, wanted: int | None, default: int | None = None) -> int:
        """A new run takes the wanted seed or a secret one. An existing run keeps its own."""
        if not (run := self.read(RUN_FILE, RunFile)):
            choices = (wanted, default, secrets.randbits(128))
            run = RunFile(assignment=assignment, seed=next(s for s in choices if s is not None))
            self.write(RUN_FILE, run)
        if wanted not in (None, run.seed):
            raise UsageError(
                f"{self.path} was graded with another seed, and all of its students must get the "
                "same cases. Leave out --seed, or choose another folder."
            )
        return run.seed

    def content(self, name: str) -> bytes | None:
        try:
            return self.path.joinpath(name).read_bytes()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise UsageError(f"{self.path / name}: {error.strerror}.") from None

    def read(self, name: str, model: type[StoredT], remedy: str = "") -> StoredT | None:
        content = self.content(name)
        try:
            return None if content is None else model.model_validate_json(content)
        except ValidationError:
            problem = f"{self.path / name} is damaged, or from a newer grader.{remedy}"
            raise UsageError(problem) from None

    def write(self, name: str, stored: Stored) -> None:
        write_atomically(self.path / name, stored.model_dump_json(indent=2), access=self.access)

    def write_text(self, name: str, text: str) -> None:
        """Write a derived file, which need not survive a power cut."""
        write_atomically(self.path / name, text, durable=False, access=self.access)

    def graded(self) -> set[str]:
        return {path.stem for path in self.path.glob("results/[!.]*.json")}

    def result_stamps(self) -> dict[str, object]:
        """Return a stamp for each student's result.

        It changes because a result is rewritten under a new inode.
        """
        stamps: dict[str, object] = {}
        with suppress(FileNotFoundError), os.scandir(self.path / "results") as entries:
            for entry in (each for each in entries if fnmatchcase(each.name, "[!.]*.json")):
                stamps[entry.name.removesuffix(".json")] = entry.inode(), entry.stat().st_mtime_ns
        return stamps

    def record(self, student: str) -> Record | None:
        return self.read(_result(student), Record, " Remove it to grade that student again.")

    def records(self, without: Collection[str] = ()) -> Iterator[tuple[str, Record]]:
        """Yield each student's record in turn, since a large class's records would fill
        the memory.
        """
        ids = sorted(self.graded().difference(without))
        return ((id, record) for id in ids if (record := self.record(id)))

    def has_pages(self, student: str) -> bool:
        return all(self.path.joinpath(name).exists() for name in pages_of(student))

    def lacks_its_result(self, student: str) -> bool:
        """Detect a lost result: a page is written after its result and removed before it."""
        exist = [
            self.path.joinpath(name).exists() for name in (_result(student), *pages_of(student))
        ]
        return not exist[0] and any(exist)

    def write_record(self, record: Record, derived: Mapping[str, str]) -> None:
        if record != self.record(record.student):
            self.remove_pages(record.student)
            self.write(_result(record.student), record)
        for name, text in derived.items():
            self.write_text(name, text)

    def remove_pages(self, student: str) -> None:
        shutil.rmtree(self.path / failures_of(student), ignore_errors=True)
        for name in pages_of(student):
            self.path.joinpath(name).unlink(missing_ok=True)

    def remove_record(self, student: str) -> None:
        self.remove_pages(student)
        self.path.joinpath(_result(student)).unlink()


def holds_a_run(path: Path) -> bool:
    """Return whether the folder holds a run, even a damaged one."""
    try:
        return any((path / name).exists() for name in (RUN_FILE, CLASS_FILE, MARKS_FILE))
    except PermissionError:
        raise UsageError(f"{path} is private. Its owner can open it with `grader share`.") from None


def no_run(path: Path) -> UsageError:
    return UsageError(f"{path} holds no run. `grader grade` makes one.")


def _result(student: str) -> str:
    return f"results/{student}.json"


def pages_of(student: str) -> tuple[str, str]:
    return f"feedback/{student}.txt", f"report/students/{student}.html"


def failures_of(student: str) -> str:
    return f"failures/{student}"
