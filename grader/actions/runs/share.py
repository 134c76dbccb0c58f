"""Opening a run to a group of TAs, and closing it again."""

import grp
import os
import stat
from pathlib import Path

from grader.store.access import READ_AND_WRITE, RUN_FILE, Access
from grader.store.run_folder import RunFolder, holds_a_run, no_run
from grader.util.errors import UsageError


def share_run(run: Path, group: str | None) -> list[Path]:
    """Share the run, or make it private if there is no group.

    Return the parent folders that the group cannot enter.
    """
    access = Access(_group_id(group), READ_AND_WRITE) if group else Access()
    if not (holds_a_run(run) and run.joinpath(RUN_FILE).exists()):
        raise no_run(run)
    if os.geteuid() not in (0, run.joinpath(RUN_FILE).stat().st_uid):
        raise UsageError(f"Only the owner of {run / RUN_FILE} can change who may open the run.")
    with (folder := RunFolder(run)).locked(tidy=True):
        folder.restrict(access, anew=True)
        if folder.access != access:
            raise UsageError(f"The file system of {run} does not let its permissions be changed.")
    return _closed_folders(run, access) if group else []


def _closed_folders(run: Path, access: Access) -> list[Path]:
    def is_open(status: os.stat_result) -> bool:
        return bool(
            status.st_mode & (stat.S_IXGRP if status.st_gid == access.group else stat.S_IXOTH)
        )

    return [folder for folder in run.resolve().parents if not is_open(folder.stat())]


def _group_id(name: str) -> int:
    try:
        id = (grp.getgrgid(int(name)) if name.isdecimal() else grp.getgrnam(name)).gr_gid
    except (KeyError, ValueError, OverflowError):
        raise UsageError(f"There is no group {name}. The command `groups` lists yours.") from None
    if os.geteuid() and id not in (os.getegid(), *os.getgroups()):
        raise UsageError(f"You are not in the group {name}. The command `groups` lists yours.")
    return id
