"""Who may open a run and its exports: their owner, and any group that the run is shared with."""

import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

RUN_FILE = "run.json"
READ_AND_WRITE = stat.S_IRGRP | stat.S_IWGRP


@dataclass(frozen=True)
class Access:
    group: int = -1
    rights: int = 0
    """The group's bits of a file's mode."""

    @classmethod
    def of(cls, run: Path) -> Self:
        """Take the access from the file that holds the seed, since its readers may read
        everything else.
        """
        with suppress(OSError):
            status = (run / RUN_FILE).stat()
            if status.st_mode & stat.S_IRGRP:
                return cls(status.st_gid, status.st_mode & READ_AND_WRITE)
        return cls()

    def apply(self, path: Path) -> None:
        """Set the access where possible.

        Another user may own the file, or the file system has no modes.
        """
        with suppress(OSError):
            if not self.fits(path):
                with suppress(OSError):
                    os.chown(path, -1, self.group)
                granted = self if self.group in (-1, path.stat().st_gid) else Access()
                path.chmod(granted._mode(path.is_dir()))

    def apply_below(self, top: Path) -> None:
        for path in (top, *top.rglob("*")):
            self.apply(path)

    def fits(self, path: Path) -> bool:
        status = path.lstat()
        mode = self._mode(stat.S_ISDIR(status.st_mode))
        right = stat.S_IMODE(status.st_mode) == mode and self.group in (-1, status.st_gid)
        return right or stat.S_ISLNK(status.st_mode)

    def _mode(self, is_folder: bool) -> int:
        if not is_folder:
            return 0o600 | self.rights
        return 0o700 | (self.rights and self.rights | stat.S_IXGRP | stat.S_ISGID)
