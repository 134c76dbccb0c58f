"""The spool, RUN/slurm, holds what the grader and its jobs exchange until the work is done.

A task is one hand-in under one set of checks. Each file has one writer at a time, since a
cluster's file system may have no locks.
"""

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from grader.model.results import Findings
from grader.model.stored import Stored
from grader.store.files import write_atomically
from grader.store.orders import save_orders
from grader.store.run_folder import RUN_FILE, SPOOL, RunFolder
from grader.util.errors import MachineError

Stage = Literal["checking", "timing"]
STAGES: tuple[Stage, ...] = ("checking", "timing")
JOBS_FILE, CANCELLED = "jobs.json", "cancelled"


class Submitted(Stored):
    stage: Stage
    tasks: list[str]
    asked_for: str


class JobList(Stored):
    schema_version: Literal[1] = Field(default=1, alias="schema")
    run: str = ""
    """The run's path when these jobs were submitted, which is where they write."""
    jobs: dict[str, Submitted] = {}


class Spool:
    def __init__(self, run: Path) -> None:
        self.run = run.resolve()
        self.path = self.run / SPOOL
        self.logs = self.path / "logs"
        self._files = RunFolder(self.path)

    @property
    def job_name(self) -> str:
        """The name depends on the path, so a copy of the run leaves the original's jobs alone."""
        return f"pargrade-{hashlib.sha256(os.fsencode(self.path)).hexdigest()[:12]}"

    def open(self) -> None:
        try:
            self.path.mkdir(mode=0o700, exist_ok=True)  # the jobs' pickles hold the seed
            (self.path / CANCELLED).unlink(missing_ok=True)
        except OSError as error:
            raise MachineError(f"Cannot write {self.path}: {error.strerror}") from error

    def jobs(self) -> dict[str, Submitted]:
        listed = self._job_list()
        return dict(listed.jobs) if listed.run == str(self.run) else {}

    def before_a_move(self) -> "Spool | None":
        """Return the spool at the run's old path, if it was moved (not copied) with jobs queued."""
        listed = self._job_list()
        moved = listed.jobs and not os.path.exists(Path(listed.run, RUN_FILE))
        return Spool(Path(listed.run)) if moved else None

    def save_jobs(self, jobs: dict[str, Submitted]) -> None:
        self._files.write(JOBS_FILE, JobList(run=str(self.run), jobs=jobs))

    def done(self, stage: Stage) -> set[str]:
        return {path.stem for path in self.path.glob(f"{stage}/[!.]*.json")}

    def findings(self, stage: Stage, task: str) -> Findings | None:
        return self._files.read(f"{stage}/{task}.json", Findings, " Remove it to repeat that work.")

    def put(self, stage: Stage, task: str, findings: Findings) -> None:
        self._files.write(f"{stage}/{task}.json", findings)

    def offer_for_timing(self, task: str, findings: Findings) -> None:
        """Store findings to be timed, and drop any timing result that holds different checks."""
        if (offered := self.findings("checking", task)) and offered.checks != findings.checks:
            (self.path / "timing" / f"{task}.json").unlink(missing_ok=True)
        self.put("checking", task, findings)

    def tries(self, stage: Stage, task: str) -> int:
        with suppress(FileNotFoundError):
            return int(self._tries(stage, task).read_text())
        return 0

    def count_try(self, stage: Stage, task: str) -> None:
        write_atomically(self._tries(stage, task), str(self.tries(stage, task) + 1))

    def note_ready(self, job: str) -> None:
        """Note that the job's node works. From now on, only hand-ins that it starts use a try."""
        write_atomically(self.path / "ready" / job, "")

    def was_ready(self, job: str) -> bool:
        return (self.path / "ready" / job).exists()

    def log(self, job: str) -> Path:
        return self.logs / f"{job}_0_log.out"

    @property
    def cancelled(self) -> bool:
        return (self.path / CANCELLED).exists()

    def note_cancelled(self) -> None:
        """Mark the run as cancelled, which stops a waiting grader, and reset the tries."""
        write_atomically(self.path / CANCELLED, "")
        self.save_jobs({})
        save_orders(self.run, [])
        shutil.rmtree(self.path / "tries", ignore_errors=True)

    def tasks(self) -> set[str]:
        tried = {path.stem for path in self.path.glob("tries/[!.]*")}
        return tried.union(*map(self.done, STAGES))

    def forget(self, tasks: Iterable[str]) -> None:
        for task in tasks:
            for stage in STAGES:
                (self.path / stage / f"{task}.json").unlink(missing_ok=True)
                self._tries(stage, task).unlink(missing_ok=True)

    def close(self, live_jobs: Collection[str], keep_logs: bool) -> None:
        if not (live_jobs or keep_logs or self.tasks()):
            shutil.rmtree(self.path, ignore_errors=True)

    def _job_list(self) -> JobList:
        remedy = " Remove it, and the unfinished hand-ins are submitted again."
        return self._files.read(JOBS_FILE, JobList, remedy) or JobList()

    def _tries(self, stage: Stage, task: str) -> Path:
        return self.path / "tries" / f"{task}.{stage}"
