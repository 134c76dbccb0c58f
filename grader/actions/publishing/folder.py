"""Writing generated files into a folder that may hold an earlier set, or a person's own work."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from grader.intake.unpack import KIT_MANIFEST, is_clutter
from grader.store.files import write_atomically
from grader.util.errors import UsageError
from grader.util.text import listed


def write_new(folder: Path, files: Mapping[str, bytes]) -> None:
    """Write the files without replacing any that exist."""
    _refuse_clashes(folder, files, {})
    _write(folder, files)


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replaces what was published here before, unless someone has changed it."""
    earlier = _manifest(folder)
    others = sorted(path.name for path in folder.glob("*") if not is_clutter(path.name))
    if others and earlier is None:
        raise UsageError(
            f"{folder} holds {listed(others, 3)}, which would be published too. Choose another."
        )
    earlier = earlier or {}
    _refuse_clashes(folder, files, earlier)
    for name in earlier.keys() - files.keys():
        if _hash_of(folder / name) == earlier[name]:
            (folder / name).unlink()
            with suppress(OSError):
                for parent in Path(name).parents[:-1]:
                    (folder / parent).rmdir()
    if not earlier:  # so that a run that is cut short can go on
        write_atomically(folder / KIT_MANIFEST, "{}")
    _write(folder, files)
    hashes = {name: _hash(content) for name, content in sorted(files.items())}
    write_atomically(folder / KIT_MANIFEST, json.dumps(hashes, indent=1))


def _refuse_clashes(folder: Path, files: Mapping[str, bytes], earlier: Mapping[str, str]) -> None:
    if folder.exists() and not folder.is_dir():
        raise UsageError(f"{folder} is not a folder.")
    clashes = [
        name
        for name, content in sorted(files.items())
        if (folder / name).exists()
        and _hash_of(folder / name) not in (earlier.get(name), _hash(content))
    ]
    if clashes:
        raise UsageError(
            f"{folder} has its own version of {listed(clashes)}. Nothing was written. "
            "Move that away, or choose another folder."
        )


def _write(folder: Path, files: Mapping[str, bytes]) -> None:
    for name, content in files.items():
        mode = 0o777 if content.startswith(b"#!") else 0o666
        write_atomically(folder / name, content, mode, durable=False)


def _manifest(folder: Path) -> dict[str, str] | None:
    try:
        hashes = json.loads((folder / KIT_MANIFEST).read_bytes())
        inside = (n for n in hashes if (folder / n).resolve().is_relative_to(folder.resolve()))
        return {name: hashes[name] for name in inside}
    except (OSError, ValueError, TypeError):
        return None


def _hash_of(path: Path) -> str:
    try:
        return _hash(path.read_bytes())
    except OSError:
        return ""


def _hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:16]
