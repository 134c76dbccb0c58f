"""A download as a tree, whether it is a folder or still a zip. Files are read only when asked."""

import os
import unicodedata
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from grader.intake.archives import DAMAGE, zip_members
from grader.intake.entries import Entry, HandInError
from grader.intake.unpack import folder_entries, is_clutter
from grader.util.errors import UsageError

MOST_ENTRIES, MOST_DEPTH, MOST_RECORD_BYTES = 1_000_000, 100, 200 << 20


class Item(ABC):
    name: str
    is_folder: bool
    is_clone = False

    @property
    @abstractmethod
    def children(self) -> list["Item"]: ...

    @abstractmethod
    def entries(self) -> Iterator[Entry]:
        """A folder's content, or the file itself."""

    def entries_as(self, name: str) -> Iterator[Entry]:
        for entry in self.entries():
            if not self.is_folder:
                yield replace(entry, name=name)
            elif entry.target:
                yield replace(entry, name=f"{name}/{entry.name}", target=f"{name}/{entry.target}")
            else:
                yield replace(entry, name=f"{name}/{entry.name}")

    def child(self, name: str) -> "Item | None":
        return next((each for each in self.children if each.name == name), None)

    def content(self) -> bytes:
        """Read a file that the LMS itself wrote."""
        entry = next(self.entries(), None)
        if self.is_folder or not entry or not entry.read or entry.size > MOST_RECORD_BYTES:
            raise UsageError(
                f"{self.name} in the download is not a file, or is larger than 200 MB."
            )
        try:
            return entry.read()
        except DAMAGE as error:
            raise UsageError(f"{self.name} in the download cannot be read: {error}") from None


class OnDisk(Item):
    """A link is followed only at the top, where a TA has put it."""

    def __init__(self, path: Path, depth: int = 0) -> None:
        self.path, self.name, self._depth = path, unicodedata.normalize("NFC", path.name), depth
        self._followed = depth <= 1 or not path.is_symlink()
        self.is_folder = self._followed and path.is_dir()
        self.is_clone = self.is_folder and os.path.exists(path / ".git")

    @cached_property
    def children(self) -> list[Item]:
        try:
            paths = sorted(self.path.iterdir()) if self.is_folder else []
        except OSError:
            return []  # reading its entries will say why
        return [OnDisk(path, self._depth + 1) for path in paths if not is_clutter(path.name)]

    def entries(self) -> Iterator[Entry]:
        if self.is_folder:
            yield from folder_entries(self.path)
        elif self._followed and self.path.is_file():
            yield Entry(self.name, self.path.stat().st_size, self.path.read_bytes)
        else:
            yield Entry(self.name, target="")


class InZip(Item):
    def __init__(self, name: str) -> None:
        self.name, self.is_folder = name, True
        self._inside: dict[str, InZip] = {}
        self._entry: Entry | None = None

    def add(self, entry: Entry) -> None:
        path = unicodedata.normalize("NFC", entry.name).replace("\\", "/")
        parts, item = [part for part in path.split("/", MOST_DEPTH) if part not in ("", ".")], self
        if any(map(is_clutter, parts)):
            return
        for part in parts:
            item = item._inside.get(part) or item._inside.setdefault(part, InZip(part))
            item.is_folder = True
        if entry.read and not item._inside:
            item.is_folder, item._entry = False, entry

    @cached_property
    def children(self) -> list[Item]:
        return [self._inside[name] for name in sorted(self._inside)]

    def entries(self) -> Iterator[Entry]:
        if self._entry and not self.is_folder:
            yield replace(self._entry, name=self.name)
        for child in self.children:
            yield from child.entries_as(child.name)


@contextmanager
def open_tree(path: Path) -> Iterator[Item]:
    wanted = f"{path} must be a folder of hand-ins, or the zip that an LMS hands out"
    if path.is_dir():
        yield OnDisk(path)
        return
    try:
        archive = zipfile.ZipFile(path)
    except OSError as error:
        raise UsageError(f"{wanted}: {error.strerror}.") from None
    except DAMAGE:
        raise UsageError(f"{wanted}. It is not a zip, or its download was cut short.") from None
    with archive:
        if len(archive.infolist()) > MOST_ENTRIES:
            raise UsageError(f"{path} holds more than {MOST_ENTRIES:,} files.")
        top = InZip(path.stem)
        try:
            for entry in zip_members(path.name, archive):
                top.add(entry)
        except (HandInError, *DAMAGE) as error:
            raise UsageError(f"{path} cannot be read: {error}") from None
        yield top
