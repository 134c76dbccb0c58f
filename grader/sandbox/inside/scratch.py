"""The only places that a program can write to. They are emptied between jobs."""

import contextlib
import os
import stat
import subprocess
from fnmatch import fnmatchcase

PAGE_BYTES = 4096
# A job's file of this name is its standard input. Without one, that is empty.
STDIN = ".grader/stdin"


class Scratch:
    def __init__(self, roots: list[str], isolated: bool) -> None:
        self.roots = [root for root in roots if os.access(root, os.W_OK)]
        self.isolated = isolated
        """If this is False, the scratch space is an ordinary folder, whose size is not known."""
        self.work = os.path.join(roots[0], "work")
        self._fixtures = {root: _entries(root) for root in self.roots}
        self._fixture_bytes = self._bytes()

    def wipe(self) -> None:
        for root in self.roots:
            with contextlib.suppress(PermissionError):  # then no program can have locked it
                os.chmod(root, os.stat(root).st_mode | stat.S_IRWXU)
            for path, _ in _entries(root) - self._fixtures[root]:
                _remove(path)

    def put(self, files: dict[str, bytes]) -> None:
        os.makedirs(self.work, exist_ok=True)
        for name, content in files.items():
            path = os.path.join(self.work, name)
            os.makedirs(os.path.dirname(path), exist_ok=True)
            if os.path.lexists(path):
                os.unlink(path)
            with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o755), "wb") as file:
                file.write(content)

    def take(self, patterns: list[str], skip: set[str], most_bytes: int) -> dict[str, bytes]:
        """Remove and return the regular files that match. A `*` also matches `/`."""
        taken: dict[str, bytes] = {}
        folders = [""] if patterns else []
        while folders:
            folder = folders.pop()
            try:
                entries = list(os.scandir(os.path.join(self.work, folder)))
            except OSError:
                continue
            for entry in entries:
                name = os.path.join(folder, entry.name)
                if entry.is_dir(follow_symlinks=False):
                    folders.append(name)
                elif name not in skip and any(fnmatchcase(name, each) for each in patterns):
                    content = _take_file(entry.path, most_bytes)
                    if content is not None:
                        taken[name] = content
                        most_bytes -= len(content)
        return taken

    def holds(self, prefix: str) -> bool:
        try:
            return any(name.startswith(prefix) for name in os.listdir(self.work))
        except OSError:
            return False

    def used_bytes(self) -> int:
        return self._bytes() - self._fixture_bytes

    def _bytes(self) -> int:
        used = 0
        for root in self.roots if self.isolated else []:
            usage = os.statvfs(root)
            used += (usage.f_blocks - usage.f_bfree) * usage.f_frsize
            used += (usage.f_files - usage.f_ffree) * PAGE_BYTES  # empty files cost memory too
        return used


def _entries(folder: str) -> set[tuple[str, int]]:
    return {(entry.path, entry.inode()) for entry in os.scandir(folder)}


def _remove(path: str) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    try:
        _remove_folder(path)
    except (OSError, RecursionError):
        # Locked or very deep folders, which these two tools can walk.
        subprocess.run(["chmod", "-R", "u+rwx", path], stderr=subprocess.DEVNULL)
        subprocess.run(["find", path, "-delete"], check=True)


def _remove_folder(folder: str) -> None:
    for entry in list(os.scandir(folder)):
        if entry.is_dir(follow_symlinks=False):
            _remove_folder(entry.path)
        else:
            os.unlink(entry.path)
    os.rmdir(folder)


def _take_file(path: str, most_bytes: int) -> bytes | None:
    try:
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            status = os.fstat(file.fileno())
            if not stat.S_ISREG(status.st_mode) or status.st_size > most_bytes:
                return None
            os.unlink(path)
            return file.read(status.st_size)
    except OSError:
        return None
