"""From what was handed in to the files that are built."""

import codecs
import hashlib
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path

from grader.intake.archives import is_archive
from grader.intake.entries import HandInError
from grader.intake.names import SOURCE_SUFFIXES, is_prose, is_text, restore_names
from grader.intake.unpack import Unpacker
from grader.model.course import HandInLimits

# Executables, objects and libraries for Linux and macOS: everything is rebuilt from source.
BINARY_SIGNATURES = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe", b"!<arch>\n")
BUILT_SUFFIXES = (".o", ".obj", ".exe", ".gch", ".pch", ".pdb", ".d", ".pyc", ".cubin", ".fatbin")
# The comment that ends a zip from `grader pack`, which is only a copy of what lies beside it.
PACKED = b"Made by grader pack."
# Python reads such a file in the encoding that it names.
DECLARED_ENCODING = re.compile(rb"(?:.*\n)?[ \t]*#.*coding[:=][ \t]*(?!utf)\w", re.IGNORECASE)


@dataclass(frozen=True)
class Submission:
    files: Mapping[str, bytes]
    sha256: str
    notes: list[str]

    @property
    def code_sha256(self) -> str:
        return listing_hash({n: each for n, each in self.files.items() if not is_prose(n)})


def hand_in_hash(path: Path, limits: HandInLimits) -> str | None:
    """Hash a hand-in, even one that cannot be opened. Return None if it exceeds the limits."""
    try:
        return _original(path, Unpacker(limits))[1]
    except HandInError:
        return None


def read_submission(
    path: Path, limits: HandInLimits, stems: Collection[str] = (), without: Collection[str] = ()
) -> Submission:
    """`stems` are the names that the handout gives to source files. `without` is left out.

    Raises HandInError for a bad hand-in, and OSError if this machine cannot read it.
    """
    unpacker = Unpacker(limits)
    files, sha256 = _original(path, unpacker)
    files = {name: each for name, each in files.items() if name.split("/")[0] not in without}
    restored, notes = as_built(files, unpacker, stems)
    return Submission(restored, sha256, unpacker.notes + notes)


def as_built(
    files: dict[str, bytes], unpacker: Unpacker, stems: Collection[str] = ()
) -> tuple[dict[str, bytes], list[str]]:
    """Open the archives and restore the file names. Also return notes on what was done."""
    files = _unwrapped(_opened(files, unpacker, stems))
    if not files:
        raise HandInError("The hand-in holds no files.", "missing_file")
    kept = {
        name: plain_text(content) if is_text(name) else content
        for name, content in files.items()
        if not is_built(name, content)
    }
    return restore_names(kept, stems)


def listing_hash(files: Mapping[str, bytes]) -> str:
    return _hash("".join(f"{_hash(files[name])}  {name}\n" for name in sorted(files)).encode())


def plain_text(content: bytes) -> bytes:
    """Convert text to UTF-8 with Unix line ends and no BOM."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        content = content.decode("utf-16", errors="replace").encode()
    elif not DECLARED_ENCODING.match(content[:256]):
        try:
            content.decode()
        except UnicodeDecodeError:
            content = content.removeprefix(codecs.BOM_UTF8).decode("latin-1").encode()
    content = content.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    return content if b"\n" in content else content.replace(b"\r", b"\n")


def _original(path: Path, unpacker: Unpacker) -> tuple[dict[str, bytes], str]:
    if path.is_dir():
        files = unpacker.folder(path)
        return files, listing_hash(files)
    files = unpacker.file(path)
    return files, _hash(b"".join(files.values()))


def _opened(
    files: dict[str, bytes], unpacker: Unpacker, stems: Collection[str]
) -> dict[str, bytes]:
    """Open archives until source code appears. Beside that, an archive is only a backup.

    A Python file that the handout does not name may just draw the plot, so archives beside it
    are opened if they can be.
    """
    if any(map(_is_source, files)):
        files = {name: each for name, each in files.items() if not each.endswith(PACKED)}
    nesting = 0
    while all(
        name.lower().endswith(".py") and Path(name).stem not in stems
        for name in filter(_is_source, files)
    ):
        archives = [name for name in files if not is_text(name) and is_archive(name, files[name])]
        if not archives:
            break
        nesting += 1
        if nesting > unpacker.limits.max_nesting:
            raise HandInError(f"Its archives are nested more than {nesting - 1} deep.", "too_large")
        refusals = {}
        for name in archives:
            try:
                inside = unpacker.archive(name, files.pop(name))
            except HandInError as error:
                if error.failure.reason == "too_large":
                    raise
                refusals[name] = error
            else:
                files |= {f"{name}/{path}": content for path, content in inside.items()}
        if len(refusals) == len(archives) and not any(map(_is_source, files)):
            raise refusals[archives[0]]
        unpacker.notes += [f"{name} was left out. {error}" for name, error in refusals.items()]
    return files


def _unwrapped(files: dict[str, bytes]) -> dict[str, bytes]:
    while all("/" in name for name in files) and len({name.split("/")[0] for name in files}) == 1:
        files = {name.partition("/")[2]: content for name, content in files.items()}
    return files


def _is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES)


def is_built(name: str, content: bytes) -> bool:
    return content.startswith(BINARY_SIGNATURES) or name.lower().endswith(BUILT_SUFFIXES)


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
