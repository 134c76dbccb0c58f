"""The entries of zip and tar archives. Nothing inflates further than it has declared."""

import bz2
import copy
import gzip
import io
import lzma
import posixpath
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, cast

from grader.intake.entries import ENTRIES_PER_FILE, Entry, HandInError, too_large
from grader.model.course import HandInLimits

SUFFIXES = (".zip", ".tgz", ".tar", ".gz", ".bz2", ".tbz2", ".xz", ".txz", ".rar", ".7z", ".zst")
ZIPPED_DOCUMENTS = (".docx", ".xlsx", ".pptx", ".odt", ".ods", ".odp", ".pages", ".numbers", ".npz")
ZIP_SIGNATURES, ZIP_ENTRY = (b"PK\3\4", b"PK\5\6", b"PK\7\x08"), b"PK\1\2"
DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], io.BufferedIOBase]] = {
    b"\x1f\x8b": lambda file: gzip.GzipFile(fileobj=file),
    b"BZh": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
OTHER_FORMATS = {
    b"Rar!": "a RAR archive",
    b"7z\xbc\xaf": "a 7-Zip archive",
    b"\x28\xb5\x2f\xfd": "a Zstandard archive",
}
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, OverflowError, NotImplementedError, RecursionError),
)
ENCRYPTED, UTF8_NAME = 1, 1 << 11
PIECE_BYTES, LINK_BYTES = 1 << 20, 4096
# An entry's header, an extended one, and their padding.
TAR_BYTES_PER_ENTRY = 4 * tarfile.BLOCKSIZE


def is_archive(name: str, content: bytes) -> bool:
    if name.lower().endswith(ZIPPED_DOCUMENTS):
        return False
    signed = content.startswith((*ZIP_SIGNATURES, *DECOMPRESSORS, *OTHER_FORMATS))
    return signed or name.lower().endswith(SUFFIXES) or _is_tar(content)


def archive_entries(name: str, content: bytes, limits: HandInLimits) -> Iterable[Entry]:
    """List an archive's entries.

    Listing or reading them may raise one of DAMAGE. The content, and not the name, decides the
    format.
    """
    if not content:
        raise HandInError(f"{name} is empty (0 bytes).")
    if _is_tar(content):
        return _tar_entries(_Metered(io.BytesIO(content), limits))
    if content.startswith(b"PK"):
        return _zip_entries(name, content, limits)
    inflate = next((each for sign, each in DECOMPRESSORS.items() if content.startswith(sign)), None)
    if inflate is None:
        what = OTHER_FORMATS.get(content[:4], "not an archive, despite its name")
        raise HandInError(f"{name} is {what}. Hand in a zip or a tgz.")
    head = inflate(io.BytesIO(content)).read(tarfile.BLOCKSIZE)
    stream = _Metered(inflate(io.BytesIO(content)), limits)
    if _is_tar(head) or not any(head):
        return _tar_entries(stream)
    # It declares no size, so it is inflated once to measure it, and again only if it is admitted.
    size = sum(map(len, _pieces(stream.read)))
    inner = posixpath.splitext(posixpath.basename(name))[0]
    return [Entry(inner, size, lambda: inflate(io.BytesIO(content)).read(size))]


def link_target(name: str, points_at: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(name), points_at))


def _zip_entries(name: str, content: bytes, limits: HandInLimits) -> list[Entry]:
    # Check this first, since zipfile would make an object for every entry.
    if content.count(ZIP_ENTRY) > ENTRIES_PER_FILE * limits.max_files:
        raise too_large(f"{limits.max_files} files")
    return zip_members(name, zipfile.ZipFile(io.BytesIO(content)))


def zip_members(name: str, archive: zipfile.ZipFile) -> list[Entry]:
    entries = []
    for member in archive.infolist():
        if member.flag_bits & ENCRYPTED:
            raise HandInError(f"{name} is encrypted. Hand it in without a password.")
        path, read = _zip_name(member), partial(_unzip, archive, member)
        if stat.S_ISLNK(member.external_attr >> 16) and member.file_size <= LINK_BYTES:
            entries.append(Entry(path, target=link_target(path, read().decode(errors="replace"))))
        elif path.endswith(("/", "\\")):
            entries.append(Entry(path))
        else:
            entries.append(Entry(path, member.file_size, read))
    return entries


def _zip_name(member: zipfile.ZipInfo) -> str:
    """Decode a member's name. macOS writes UTF-8 without setting the flag for it."""
    if not member.flag_bits & UTF8_NAME:
        with suppress(UnicodeError):
            return member.filename.encode("cp437").decode()
    return member.filename


def _unzip(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.compress_type not in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with archive.open(member) as file:
            return file.read(member.file_size)
    # For these two, zipfile would inflate all there is, whatever size is asked for.
    raw = copy.copy(member)
    raw.compress_type, raw.file_size = zipfile.ZIP_STORED, member.compress_size
    del raw.CRC
    packed = archive.read(raw)
    if member.compress_type == zipfile.ZIP_BZIP2:
        content = bz2.BZ2Decompressor().decompress(packed, member.file_size)
    else:
        stand_alone = packed[4:9] + b"\xff" * 8 + packed[9:]  # properties, unknown size, data
        content = lzma.LZMADecompressor(lzma.FORMAT_ALONE).decompress(stand_alone, member.file_size)
    if zlib.crc32(content) != member.CRC:
        raise zipfile.BadZipFile(f"Bad CRC-32 for file {member.filename!r}")
    return content


class _Metered:
    """A stream that limits what tarfile reads, since tarfile trusts the sizes in headers."""

    def __init__(self, stream: io.BufferedIOBase, limits: HandInLimits) -> None:
        self._stream, self._limits = stream, limits
        self._most_bytes = (limits.max_mb << 20) + TAR_BYTES_PER_ENTRY * limits.max_files
        self.tell = stream.tell

    def read(self, size: int) -> bytes:
        if not 0 <= size <= PIECE_BYTES:
            raise tarfile.ReadError("a header is larger than 1 MB")
        self._admit(self.tell())
        return self._stream.read(size)

    def seek(self, position: int) -> int:
        if position < self.tell():
            raise tarfile.ReadError("an entry overlaps the one before it")
        self._admit(position)
        return self._stream.seek(position)

    def _admit(self, position: int) -> None:
        if position > self._most_bytes:
            raise too_large(f"{self._limits.max_mb} MB")


def _tar_entries(stream: _Metered) -> Iterator[Entry]:
    """Yield a tar's entries. The caller must read each one before it asks for the next."""

    def read(member: tarfile.TarInfo) -> bytes:
        file = archive.extractfile(member)
        assert file is not None
        return b"".join(_pieces(file.read))

    with tarfile.TarFile(fileobj=cast(IO[bytes], stream)) as archive:
        for member in archive:
            if member.isfile():
                yield Entry(member.name, max(0, member.size), partial(read, member))
            elif member.isdir():
                yield Entry(member.name)
            else:
                folder = member.name if member.issym() else ""
                yield Entry(member.name, target=link_target(folder, member.linkname))
        # tarfile takes a damaged header for the end, and only the stream's end has its checksum.
        cut = stream.tell() % tarfile.BLOCKSIZE
        if cut or any(piece.count(0) < len(piece) for piece in _pieces(stream.read)):
            raise tarfile.ReadError("an entry has no valid header")


def _pieces(read: Callable[[int], bytes]) -> Iterator[bytes]:
    return iter(partial(read, PIECE_BYTES // 2), b"")


def _is_tar(content: bytes) -> bool:
    with suppress(tarfile.HeaderError):
        return bool(tarfile.TarInfo.frombuf(content[: tarfile.BLOCKSIZE], "utf-8", "replace"))
    return content[257:262] == b"ustar"
