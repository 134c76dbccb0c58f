"""A TA's change to a hand-in, kept as a unified diff and applied in memory."""

import difflib
import posixpath
from collections.abc import Mapping, Sequence

from unidiff.errors import UnidiffParseError
from unidiff.patch import PatchSet

from grader.intake.unpack import is_clutter

NO_FILE = "/dev/null"


class PatchError(Exception):
    pass


def is_diff(text: str) -> bool:
    return "\n@@ -" in text and "\n+++ " in text


def diff_to(files: Mapping[str, bytes], edited: Mapping[str, bytes | None]) -> str:
    """Make a diff from the hand-in to a TA's edited files. A value of None removes a file."""
    lines: list[str] = []
    for path, content in edited.items():
        name = path if path in files else _file_meant(files, path) or path
        after = NO_FILE if content is None else f"b/{name}"
        before = f"a/{name}" if name in files else NO_FILE
        old, new = _lines(files.get(name, b"")), _lines(content or b"")
        lines += difflib.unified_diff(old, new, before, after, lineterm="")
    return "".join(f"{line}\n" for line in lines)


def patched(files: Mapping[str, bytes], diff: str) -> dict[str, bytes]:
    try:
        changes = PatchSet(diff)
    except UnidiffParseError as error:
        raise PatchError(f"it is not a unified diff ({str(error).strip()})") from None
    result = dict(files)
    for change in changes:
        if change.source_file == NO_FILE:
            name = _new_name(result, change.target_file.removeprefix("b/"))
        elif not (
            name := _file_meant(result, change.source_file)
            or _file_meant(result, change.target_file)
            or ""
        ):
            raise PatchError(f"the hand-in has no {change.path}")
        lines, shift = _lines(result.get(name, b"")), 0
        for hunk in change:
            old, new = (
                [line.value.removesuffix("\n") for line in side]
                for side in (hunk.source_lines(), hunk.target_lines())
            )
            at = _position(lines, old, hunk.source_start - bool(old) + shift)
            if at is None:
                raise PatchError(f"{name} does not match the patch at line {hunk.source_start}")
            lines[at : at + len(old)], shift = new, shift + len(new) - len(old)
        result[name] = "".join(f"{line}\n" for line in lines).encode()
        if change.target_file == NO_FILE:
            del result[name]
    return result


def _lines(content: bytes) -> list[str]:
    return content.decode(errors="replace").removesuffix("\n").split("\n") if content else []


def _position(lines: Sequence[str], old: Sequence[str], expected: int) -> int | None:
    """The nearest place where these lines stand."""
    starts = sorted(range(len(lines) - len(old) + 1), key=lambda at: abs(at - expected))
    return next((at for at in starts if lines[at : at + len(old)] == old), None)


def _file_meant(files: Mapping[str, bytes], path: str) -> str | None:
    """Find the hand-in's file that a path means, since the TA's copy may lie in any folder."""
    if within := [name for name in files if f"/{path}".endswith(f"/{name}")]:
        return max(within, key=len)
    named = [name for name in files if posixpath.basename(name) == posixpath.basename(path)]
    if len(named) > 1:
        raise PatchError(f"{path} could be {' or '.join(named)}")
    return named[0] if named else None


def _new_name(files: Mapping[str, bytes], name: str) -> str:
    clashes = (f"{name}/".startswith(f"{n}/") or n.startswith(f"{name}/") for n in files)
    if any(not part or is_clutter(part) for part in name.split("/")) or any(clashes):
        raise PatchError(f"{name} cannot be added to the hand-in")
    return name
