"""Reading the files of a folder or archive into memory. Nothing is ever extracted to disk."""

import os
import stat
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from grader.intake.archives import DAMAGE, archive_entries, link_target
from grader.intake.entries import ENTRIES_PER_FILE, Entry, HandInError, too_large
from grader.intake.names import is_code, is_text
from grader.model.course import HandInLimits
from grader.util.text import printable

MAX_PATH_BYTES, MAX_NAME_BYTES, MOST_LINKS_NAMED = 1024, 255, 5
# CMake's folder holds test programs with a `main`, which would pass for rival solutions.
CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "cmakefiles", "site-packages")
VENV_PARTS = ("pyvenv.cfg", "bin", "lib", "lib64", "share", "Lib", "Scripts")
KIT_MANIFEST = ".published.json"


def is_clutter(name: str) -> bool:
    autosave = name.startswith("#") and name.endswith("#")
    return name.startswith((".", "~$")) or name.endswith("~") or autosave or name.lower() in CLUTTER


class Unpacker:
    """Reads one hand-in, and applies the size limits to it and all its archives together."""

    def __init__(self, limits: HandInLimits) -> None:
        self.limits = limits
        self.notes: list[str] = []
        self._entries = self._files = self._bytes = self._source_bytes = 0
        self._largest_source = 0, ""

    def folder(self, path: Path) -> dict[str, bytes]:
        return self.collect(folder_entries(path))

    def file(self, path: Path) -> dict[str, bytes]:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise HandInError(f"{printable(path.name)} is neither a file nor a folder.")
        return self.collect([Entry(path.name, status.st_size, path.read_bytes)])

    def archive(self, name: str, content: bytes) -> dict[str, bytes]:
        self._files, self._bytes = self._files - 1, self._bytes - len(content)  # it makes way
        try:
            return self.collect(archive_entries(name, content, self.limits))
        except DAMAGE as error:
            detail = printable(str(error)).split("\n")[0][:200]
            raise HandInError(f"{name} is damaged or cut short: {detail}") from None

    def collect(self, entries: Iterable[Entry]) -> dict[str, bytes]:
        admitted: Iterable[tuple[str, Entry]] = self._admit(entries)
        if isinstance(entries, list):  # so that too much is refused before any of it is read
            admitted = list(admitted)
        files, links = {}, {}
        for name, entry in admitted:
            if entry.read:
                files[name] = entry.read()
            elif entry.target is not None:
                links[name] = _tidy(entry.target)
        self._copy_linked(files, links)
        folders = {name[:at] for name in files for at, mark in enumerate(name) if mark == "/"}
        if both := folders & files.keys():
            raise HandInError(f"{min(both)} is both a file and a folder.")
        return files

    def _admit(self, entries: Iterable[Entry]) -> Iterator[tuple[str, Entry]]:
        for entry in entries:
            parts = _safe_parts(entry.name)
            self._entries += 1
            if self._entries > ENTRIES_PER_FILE * self.limits.max_files:
                raise too_large(f"{self._entries - 1} entries, counting folders and hidden files")
            if parts and not any(map(is_clutter, parts)):
                name = "/".join(parts)
                self._count(name, entry.size, files=entry.read is not None)
                yield name, entry

    def _copy_linked(self, files: dict[str, bytes], links: dict[str, str]) -> None:
        """A link is only ever looked up among the files that have been read."""
        left_out = []
        for name, target in links.items():
            if target in files:
                self._count(name, len(files[target]), files=1)
                files[name] = files[target]
            else:
                left_out.append(name)
        self.notes += [
            f"{name} was left out: it is a device, or a link to no file in the hand-in."
            for name in left_out[:MOST_LINKS_NAMED]
        ]

    def _count(self, name: str, size: int, files: int) -> None:
        if is_text(name) and self.limits.max_source_mb < self.limits.max_mb:
            self._count_source(name, size)
        self._files += files
        self._bytes += size
        if self._files > self.limits.max_files:
            raise too_large(f"{self.limits.max_files} files")
        if self._bytes > self.limits.max_mb << 20:
            raise too_large(f"{self.limits.max_mb} MB")

    def _count_source(self, name: str, size: int) -> None:
        """Sources have a lower limit, since searching them takes many times their size."""
        self._source_bytes += size
        self._largest_source = max(self._largest_source, (size, name))
        if self._source_bytes > self.limits.max_source_mb << 20:
            size, name = self._largest_source
            most = self.limits.max_source_mb
            raise too_large(f"{most} MB of source code, of which {name} is {size / 2**20:.1f} MB")


def _tidy(name: str) -> str:
    # macOS splits an accent from its letter, and no #include can name a file with a double quote.
    name = unicodedata.normalize("NFC", printable(name))
    return name.replace("\n", " ").replace("\\", "/").replace('"', "'")


def _safe_parts(name: str) -> list[str]:
    name = _tidy(name[: 2 * MAX_PATH_BYTES])
    parts = [part for part in name.split("/") if part not in ("", ".")]
    if (name.startswith("/") and parts) or ".." in parts:
        raise HandInError(f"The path {name[:200]} leads outside the hand-in.")
    if len(name.encode()) > MAX_PATH_BYTES or any(len(p.encode()) > MAX_NAME_BYTES for p in parts):
        raise HandInError(f"The path {name[:60]}... is too long.")
    return parts


def _tools_among(items: list[os.DirEntry[str]]) -> set[str]:
    """Name the entries that belong to a virtual environment or to a course's kit."""
    names = {item.name for item in items}
    tools = set(VENV_PARTS) if VENV_PARTS[0] in names else set()
    if any(map(is_code, names)):
        tools |= {item.name for item in items if os.path.lexists(Path(item, KIT_MANIFEST))}
    return tools


def folder_entries(top: Path) -> Iterator[Entry]:
    folders = [top]
    while folders:
        items = sorted(os.scandir(folders.pop()), key=lambda item: item.name)
        tools = _tools_among(items)
        for item in items:
            path = Path(item.path)
            name = path.relative_to(top).as_posix()
            if is_clutter(item.name) or item.name in tools:
                continue
            if item.is_dir(follow_symlinks=False):
                yield Entry(name)
                folders.append(path)
            elif item.is_file(follow_symlinks=False):
                yield Entry(name, item.stat().st_size, path.read_bytes)
            elif item.is_symlink():
                yield Entry(name, target=link_target(name, os.readlink(path)))
            else:
                yield Entry(name, target="")
